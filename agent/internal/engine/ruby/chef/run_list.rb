# frozen_string_literal: true

class Chef
  # The recipes and roles that a node or a role runs, in order.
  class RunList
    include Enumerable

    # One entry: recipe[a::b], role[web], or a recipe's bare name.
    class RunListItem
      attr_reader :type, :name

      def initialize(text)
        parts = /\A(?:(recipe|role)\[([^\[\]]+)\]|([^\[\]]+))\z/.match(text.to_s)
        raise ArgumentError, "the run list has #{text.inspect}: write cookbook::recipe, recipe[NAME] or role[NAME]" unless parts

        @type = (parts[1] || :recipe).to_sym
        @name = (parts[2] || parts[3]).sub(/@[\d.]+\z/, '')
      end

      def recipe?
        type == :recipe
      end

      def role?
        type == :role
      end

      def to_s
        "#{type}[#{name}]"
      end

      def ==(other)
        to_s == other.to_s
      end
    end

    def initialize(*items)
      @items = items.flatten.map { |item| RunListItem.new(item) }
    end

    def each(&block)
      @items.each(&block)
    end

    def run_list_items
      @items
    end

    def <<(item)
      @items << RunListItem.new(item) unless include?(item)
      self
    end

    %i[[] empty? size length].each { |name| define_method(name) { |*arguments| @items.public_send(name, *arguments) } }

    def include?(item)
      @items.include?(RunListItem.new(item))
    end

    def recipes
      select(&:recipe?).map(&:name)
    end

    def roles
      select(&:role?).map(&:name)
    end

    alias recipe_names recipes
    alias role_names roles

    def to_s
      @items.join(', ')
    end
  end
end
