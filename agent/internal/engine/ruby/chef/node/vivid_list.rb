# frozen_string_literal: true

class Chef
  class Node
    # A list of one precedence level. One that Ruby derives from it has no owner.
    class VividList < Array
      APPENDERS = %i[<< push append concat].freeze
      # A recipe may change an item that it gets from these.
      READERS = %i[[] at fetch dig first last each each_with_index reverse_each find detect select find_all map collect].freeze

      def initialize(items, owner, path, in_list)
        super(items, &nil)
        @owner = owner
        @path = path
        @in_list = in_list
        @members = @plain_items = nil
      end

      def initialize_copy(_original)
        super
        @members = nil
      end

      Immutable::ARRAY_MUTATORS.each do |name|
        appends = APPENDERS.include?(name)
        define_method(name) do |*arguments, &block|
          result = super(*arguments, &block)
          note(appends, name == :concat ? arguments.flatten(1) : arguments, block) if @owner
          result
        end
      end

      READERS.each do |name|
        define_method(name) do |*arguments, &block|
          @owner.changed(@path) if @plain_items
          super(*arguments, &block).tap { @owner.changed(@path) if @plain_items } # the block may have read the node
        end
      end

      # Appends those of the strings that it lacks.
      def add_missing(names)
        known = members
        concat(names.reject { |name| known.key?(name).tap { known[name] = true } })
        @members = known
        self
      end

      def include_all?(names)
        names.all? { |name| members.key?(name) }
      end

      def encode_with(coder)
        coder.represent_seq(nil, Immutable.thaw(self))
      end

      private

      def members
        @members ||= product([true]).to_h
      end

      def note(appends, items, block)
        @members = nil
        appends && !@in_list ? @owner.changes_at(@path) : @owner.changed(@path)
        @plain_items ||= !block.nil?
        items.each do |item|
          next unless Hash === item || Array === item

          @plain_items = true
          @owner.watch(@path, item) unless ImmutableMash === item || ImmutableArray === item
        end
      end
    end
  end
end
