# frozen_string_literal: true

class Chef
  class Node
    # What has been written at and below an attribute since its merged view was made.
    class Changes
      # If whole, nothing of the view can be kept. Otherwise below has the Changes of each key, or a list has grown.
      attr_accessor :whole
      attr_reader :below

      def initialize
        @whole = false
        @below = {}
        @added = []
        @removed = []
      end

      def at(path)
        path.reduce(self) { |changes, key| changes.below[key] ||= Changes.new }
      end

      # A level's hash has gained a key.
      def added(key, hash)
        @added << [key, hash]
      end

      def removed(key)
        @removed << key
      end

      # A view's keys are in the order of the lowest hash that has each. Returns the keys to put after those of the old view,
      # or nil if that would not give this order.
      def appended_keys(old, hashes)
        rank = ->(key) { hashes.index { |hash| hash.key?(key) } }
        return if @removed.any?(&rank)

        keys = @added.select { |key, hash| (lowest = rank.call(key)) && hashes[lowest].equal?(hash) }.map(&:first)
        keys if keys.none? { |key| old.key?(key) } && follow?(old, keys.map(&rank), hashes.size - 1, &rank)
      end

      private

      def follow?(old, ranks, highest)
        return true if ranks.all? { |rank| rank == highest }

        ranks == ranks.sort && (old.empty? || (yield(old.keys.last) || highest) <= ranks.first)
      end
    end
  end
end
