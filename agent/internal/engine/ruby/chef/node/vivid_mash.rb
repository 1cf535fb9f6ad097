# frozen_string_literal: true

class Chef
  class Node
    # A hash of one precedence level. Reading a missing key creates it, so that a nested one can be set.
    class VividMash < Mash
      include Muster::AttributePaths

      # The owner is told of every change. In a list, the path is that of the list.
      def initialize(source, owner, path = [], in_list = false) # rubocop:disable Style/OptionalBooleanParameter -- source may be a hash
        @owner = owner
        @path = path
        @in_list = in_list
        super(source)
      end

      def [](key)
        self[key] = {} unless key?(key)
        super
      end

      def []=(key, value)
        note(convert_key(key)) { |changes, name| changes.added(name, self) unless key?(name) }
        super
      end
      alias store []=

      def delete(key)
        note(convert_key(key)) { |changes, name| changes.removed(name) }
        super
      end

      # Mash's update stores key by key.
      (Immutable::HASH_MUTATORS - %i[[]= store delete update merge!]).each do |name|
        define_method(name) do |*arguments, &block|
          @owner.changed(@path)
          super(*arguments, &block).tap { @owner.changed(@path) } # the block may have read the node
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

      # YAML would otherwise have this class, and the whole node as its owner.
      def encode_with(coder)
        coder.represent_map(nil, to_hash)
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

      def note(key)
        return @owner.changed(@path) if @in_list
        return @owner.changed([key]) if @path.empty?
        return unless (changes = @owner.changes_at(@path))

        changes.at([key]).whole = true
        yield changes, key
      end

      def convert_deferred(value, key)
        value.__convert { |made| convert_value(made, key) }
      end

      def convert_value(value, key)
        return value unless Hash === value || Array === value

        adopt(value, @in_list ? @path : @path + [convert_key(key)], @in_list)
      end

      def adopt(value, path, in_list)
        case value
        when Hash then VividMash.new(value, @owner, path, in_list)
        when Array then VividList.new(value.map { |item| adopt(item, path, true) }, @owner, path, in_list)
        when Muster::Deferred then adopt(value.__value, path, in_list)
        else value
        end
      end
    end
  end
end
