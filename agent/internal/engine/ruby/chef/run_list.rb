# frozen_string_literal: true

class Chef
  # The recipes and roles that a node or a role runs, in order.
  class RunList
    include Enumerable

    Expansion = Struct.new(:recipes, :roles) do
      # As node['recipes'] and node['expanded_run_list'] have them.
      def facts
        full = recipes.map { |name| name.include?('::') ? name : "#{name}::default" }
        listed = Muster::Dialect[:recipes_lists_default_in_place] ? recipes.zip(full).flatten.uniq : recipes.dup
        { 'recipes' => listed, 'roles' => roles.dup, 'expanded_run_list' => full }
      end
    end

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

    # The recipes in order and the names of the roles, with each role's own list in its place. The block gets each
    # role, after the roles inside it.
    def expand(environment = Chef.node.chef_environment, *, &block)
      expand_into(Expansion.new([], []), environment, &block)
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

    protected

    def expand_into(expansion, environment, &block)
      each_with_object(expansion) do |item, found|
        next found.recipes |= [item.name] if item.recipe?
        next if found.roles.include?(item.name)

        found.roles << item.name
        role = Chef::Role.load(item.name)
        role.run_list_for(environment).expand_into(found, environment, &block)
        yield role if block
      end
    end
  end
end
