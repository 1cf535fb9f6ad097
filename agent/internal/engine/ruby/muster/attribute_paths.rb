# frozen_string_literal: true

module Muster
  # Reads a nested attribute by its keys, without creating any. The includer has key? and [].
  module AttributePaths
    MISSING = Object.new.freeze

    # The value at the end of the keys, or MISSING.
    def self.find(start, keys)
      keys.reduce(start) do |value, key|
        next value.fetch(key, MISSING) if value.is_a?(Array) && key.is_a?(Integer)

        value.respond_to?(:key?) && value.key?(key) ? value[key] : MISSING
      end
    end

    # Without keys, the word is the name of an attribute.
    def read(*keys)
      value = AttributePaths.find(self, keys.empty? ? ['read'] : keys)
      value unless MISSING.equal?(value)
    end

    def read!(*keys)
      exist?(*keys) ? read(*keys) : raise(Chef::Exceptions::NoSuchAttribute, "there is no attribute #{keys.inspect}")
    end

    def exist?(*keys)
      !MISSING.equal?(AttributePaths.find(self, keys))
    end
  end
end
