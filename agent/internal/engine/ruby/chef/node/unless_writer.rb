# frozen_string_literal: true

class Chef
  class Node
    # What default_unless and its kin return: it writes only keys that its own level lacks.
    class UnlessWriter
      def initialize(values)
        @values = values
      end

      def [](key)
        value = @values[key]
        value.is_a?(VividMash) ? UnlessWriter.new(value) : value
      end

      def []=(key, value)
        set = Muster::Dialect[:nil_counts_as_unset] ? !@values.fetch(key, nil).nil? : @values.key?(key)
        @values[key] = value unless set
      end

      def method_missing(word, *arguments)
        return super if word.to_s.start_with?('to_')
        raise Immutable.unknown(word, 'this hash of attributes', true) unless Muster::Dialect[:attributes_as_methods]

        arguments.empty? ? self[word] : self[word.to_s.chomp('=')] = arguments.first
      end

      def respond_to_missing?(word, _include_private)
        @values.key?(word)
      end
    end
  end
end
