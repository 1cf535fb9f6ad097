# frozen_string_literal: true

class Chef
  module Mixin
    # Merges hashes key by key, into a new Mash. The second wins, except with nil.
    module DeepMerge
      class << self
        # Two arrays become their union.
        def merge(base, over)
          combine(base, over, true)
        end

        # The second array replaces the first.
        def hash_only_merge(base, over)
          combine(base, over, false)
        end

        private

        def combine(base, over, unite)
          return base if over.nil?
          return base | over if unite && base.is_a?(Array) && over.is_a?(Array)
          return over unless base.is_a?(Hash) && over.is_a?(Hash)

          over.each_with_object(Mash.new(base)) { |(key, value), merged| merged[key] = combine(merged[key], value, unite) }
        end
      end
    end
  end
end
