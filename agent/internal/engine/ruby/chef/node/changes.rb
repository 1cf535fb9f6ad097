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

      # A view's keys are in the order of the lowest of its hashes that has each. Returns the keys that must be moved to the
      # end of the old view, in turn, to keep it so. It is nil if to order them all afresh is simpler.
      def keys_to_move(old, hashes)
        rank = ->(key) { hashes.index { |hash| hash.key?(key) } }
        gained = @added.select { |key, hash| (lowest = rank.call(key)) && hashes[lowest].equal?(hash) }.map(&:first)
        return @removed.any?(&rank) ? nil : [] if gained.empty?

        tail(gained, old, hashes, rank) if @removed.empty?
      end

      private

      def tail(gained, old, hashes, rank)
        ranks = gained.map(&rank).uniq
        later = ranks == [hashes.size - 1] ? [] : keys_above(ranks.min, old, hashes)
        return [] if ranks.size == 1 && later.first(gained.size) == gained

        (later - gained + gained).sort_by.with_index { |key, n| [rank.call(key), n] } if later.size < 32 + (old.size / 16)
      end

      # The old view's keys that none of the hashes up to this rank had.
      def keys_above(rank, old, hashes)
        keys = old.keys
        added = @added.group_by(&:first)
        first = keys.bsearch_index do |key|
          hashes.first(rank + 1).none? { |hash| hash.key?(key) && added.fetch(key, []).none? { |_, gainer| gainer.equal?(hash) } }
        end
        keys.drop(first || keys.size)
      end
    end
  end
end
