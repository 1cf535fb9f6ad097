# frozen_string_literal: true

class Chef
  class Node
    # A hash of one precedence level. Reading a missing key creates it, so that a nested one can be set.
    class VividMash < Mash
      include Muster::AttributePaths

      # A list of one precedence level.
      class List < Array
        def initialize(items, &on_change)
          super(items, &nil)
          @on_change = on_change
        end

        Immutable::ARRAY_MUTATORS.each do |name|
          define_method(name) do |*arguments, &block|
            @on_change&.call # a list derived from this one has none
            super(*arguments, &block)
          end
        end
      end

      # The owner is told of every change, with the top-level key that it lies under.
      def initialize(source, owner, top_key = nil)
        @owner = owner
        @top_key = top_key
        super(source)
      end

      def [](key)
        self[key] = {} unless key?(key)
        super
      end

      def []=(key, value)
        @owner.changed(@top_key || convert_key(key))
        super
      end
      alias store []=

      (Immutable::HASH_MUTATORS - %i[[]= store]).each do |name|
        define_method(name) do |*arguments, &block|
          @owner.changed(@top_key)
          super(*arguments, &block)
        end
      end

      alias attribute? key?

      # Sets a nested key, and replaces anything on the way that is not a hash. Without arguments, the word is an attribute.
      def write(*keys_and_value)
        return self['write'] if keys_and_value.empty?

        *way, last, value = keys_and_value
        holder = way.reduce(self) do |values, key|
          values[key] = {} unless values[key].is_a?(Hash)
          values[key]
        end
        holder[last] = value
      end

      def write!(*way, last, value)
        blocked = (1..way.size).map { |count| way.first(count) }.find { |keys| exist?(*keys) && !read(*keys).is_a?(Hash) }
        raise Chef::Exceptions::AttributeTypeMismatch, "the attribute #{blocked.inspect} is not a hash" if blocked

        write(*way, last, value)
      end

      def unlink(*way, last)
        holder = way.empty? ? self : read(*way)
        return holder.delete_at(last) if holder.is_a?(Array) && last.is_a?(Integer)

        holder.delete(last) if holder.is_a?(Hash) && holder.key?(last)
      end

      def unlink!(*keys)
        read!(*keys)
        unlink(*keys)
      end

      def to_hash
        Immutable.thaw(self)
      end

      def method_missing(word, *arguments)
        return super if !key?(word) && word.to_s.match?(/\Ato_|[?!]\z/)
        raise Immutable.unknown(word, 'this hash of attributes', true) unless Muster::Dialect[:attributes_as_methods]

        arguments.empty? ? self[word] : self[word.to_s.chomp('=')] = arguments.first
      end

      def respond_to_missing?(word, _include_private)
        Muster::Dialect[:attributes_as_methods] && key?(word)
      end

      private

      def convert_value(value, key)
        top_key = @top_key || convert_key(key)
        case value
        when Hash then VividMash.new(value, @owner, top_key)
        when Array then List.new(value.map { |item| convert_value(item, key) }) { @owner.changed(top_key) }
        else value
        end
      end
    end
  end
end
