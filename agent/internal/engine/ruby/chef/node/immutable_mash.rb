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
        return self[word] if arguments.empty? && key?(word)

        Immutable.refuse(word.to_s.chomp('=')) if word.to_s.end_with?('=')
        raise NoMethodError, "there is no attribute or method #{word} here"
      end

      def respond_to_missing?(word, _include_private)
        key?(word)
      end

      private

      def convert_value(value, _key)
        Immutable.copy(value)
      end
    end
  end
end
