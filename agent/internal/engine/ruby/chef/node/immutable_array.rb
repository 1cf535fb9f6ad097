# frozen_string_literal: true

class Chef
  class Node
    # A list of the merged attributes.
    class ImmutableArray < Array
      def self.joined(first, second)
        list = Array.instance_method(:replace).bind(allocate).call(first + second)
        LazyValues === first || LazyValues === second ? list.extend(LazyValues) : list
      end

      Immutable::ARRAY_MUTATORS.each { |name| define_method(name) { |*| Immutable.refuse } }

      # Before Ruby 3 these return the receiver's class, and a copy should be the caller's to change.
      %i[dup drop drop_while flatten reverse rotate shuffle sort take take_while uniq].each do |name|
        define_method(name) { |*arguments, &block| Array.new(self).public_send(name, *arguments, &block) }
      end

      def initialize(*)
        super
        extend LazyValues if any? { |item| Immutable.lazy?(item) }
      end

      def to_a
        Immutable.thaw(self)
      end

      def encode_with(coder)
        coder.represent_seq(nil, to_a)
      end
    end
  end
end
