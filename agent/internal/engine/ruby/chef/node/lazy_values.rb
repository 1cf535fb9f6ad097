# frozen_string_literal: true

class Chef
  class Node
    # For a hash or list of attributes that holds a `lazy`, which is evaluated each time that it is read.
    module LazyValues
      def self.evaluate(value)
        Immutable.lazy?(value) ? Immutable.copy(value.call) : value
      end

      %i[[] fetch].each { |name| define_method(name) { |*arguments, &block| LazyValues.evaluate(super(*arguments, &block)) } }

      def dig(key, *rest)
        rest.empty? ? self[key] : self[key]&.dig(*rest)
      end

      # These read every value, so they work on an evaluated copy.
      WHOLE = %i[== each each_pair each_value each_with_index values values_at map collect select reject merge transform_values
                 first last join to_a to_json inspect].freeze

      WHOLE.each do |name|
        define_method(name) { |*arguments, &block| Immutable.copy(Immutable.thaw(self)).public_send(name, *arguments, &block) }
      end
    end
  end
end
