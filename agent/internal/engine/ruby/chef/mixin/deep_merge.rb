# frozen_string_literal: true

class Chef
  module Mixin
    # Merges hashes key by key, into a new Mash. The second wins, except with nil.
    module DeepMerge
      extend self

      # Two arrays become their union.
      def merge(base, over)
        combine_values(base, over, true)
      end

      # The second array replaces the first.
      def hash_only_merge(base, over)
        combine_values(base, over, false)
      end

      def hash_only_merge!(base, over)
        merge_into(base, over) { |old, value| hash_only_merge!(old, value) }
      end

      # In these two it is the first that wins.
      def deep_merge(over, base)
        merge(base, over)
      end

      def deep_merge!(over, base)
        return base | over if base.is_a?(Array) && over.is_a?(Array)

        merge_into(base, over) { |old, value| deep_merge!(value, old) }
      end

      private

      def merge_into(base, over)
        return over.nil? ? base : over unless base.is_a?(Hash) && over.is_a?(Hash)

        over.each { |key, value| base[key] = yield(base.fetch(key, nil), value) }
        base
      end

      def combine_values(base, over, unite)
        return base if over.nil?
        return base | over if unite && base.is_a?(Array) && over.is_a?(Array)
        return over unless base.is_a?(Hash) && over.is_a?(Hash)

        over.each_with_object(Mash.new(base)) { |(key, value), merged| merged[key] = combine_values(merged[key], value, unite) }
      end
    end
  end
end
