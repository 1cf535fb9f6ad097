# frozen_string_literal: true

class Chef
  class Node
    # A hash of the merged attributes. Keys can also be read as methods.
    class ImmutableMash < Mash
      include Muster::AttributePaths

      Immutable::HASH_MUTATORS.each { |name| define_method(name) { |*| Immutable.refuse } }

      alias attribute? key?

      def dup
        Mash.new(self)
      end

      def to_hash
        Immutable.thaw(self)
      end
      alias to_h to_hash

      # YAML would otherwise tag it with this class.
      def encode_with(coder)
        coder.represent_map(nil, to_hash)
      end

      def method_missing(word, *arguments)
        return self[word] if arguments.empty? && respond_to_missing?(word, false)

        Immutable.refuse(word.to_s.chomp('=')) if word.to_s.end_with?('=')
        raise Immutable.unknown(word, 'this hash of attributes', key?(word))
      end

      def respond_to_missing?(word, _include_private)
        Muster::Dialect[:attributes_as_methods] && key?(word)
      end

      private

      def convert_deferred(value, _key)
        Immutable.copy(value)
      end

      def convert_value(value, _key)
        extend LazyValues if Immutable.lazy?(value)
        Immutable.copy(value)
      end
    end
  end
end
