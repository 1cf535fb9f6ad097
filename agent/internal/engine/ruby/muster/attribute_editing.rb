# frozen_string_literal: true

module Muster
  # Removes and replaces attributes, level by level. The includer has attributes and read.
  module AttributeEditing
    # The fallback level stands in for cookbooks' defaults, so it goes when they do.
    GROUPS = { default: %i[fallback default env_default role_default force_default], normal: %i[normal],
               override: %i[override role_override env_override force_override] }.freeze
    # The levels from which a full assignment, such as default!, first removes the key.
    REPLACED = { default: %i[fallback default], force_default: GROUPS[:default], normal: GROUPS[:normal], override: %i[override],
                 force_override: GROUPS[:override] }.freeze

    # Collects the keys of `default!['a']['b'] = value`.
    class Assignment
      def initialize(keys, &assign)
        @keys = keys
        @assign = assign
      end

      def [](key)
        Assignment.new(@keys + [key], &@assign)
      end

      def []=(key, value)
        @assign.call(*@keys, key, value)
      end
    end

    # Each removal returns the value that it took away.
    def rm(*keys)
      read(*keys).tap { unlink_from(GROUPS.values.flatten, keys) }
    end

    GROUPS.each do |group, levels|
      define_method("rm_#{group}") { |*keys| attributes.combined(levels, keys).tap { unlink_from(levels, keys) } }
    end

    REPLACED.each do |level, levels|
      define_method("#{level}!") do |*keys_and_value|
        next attributes.level(level.to_s.sub(/\A(?=default|override)/, 'force_').to_sym) unless Dialect[:full_assignment]
        next Assignment.new([], &method("#{level}!")) if keys_and_value.empty?

        unlink_from(levels, keys_and_value[0..-2])
        write(level, *keys_and_value)
      end
    end

    %i[write write! unlink unlink!].each do |name|
      define_method(name) { |level, *arguments| attributes.level(level.to_sym).public_send(name, *arguments) }
    end

    # Each level's name with its value, from the lowest.
    def debug_value(*keys)
      levels = (GROUPS.values.flatten + [:automatic]).map { |name| [name.to_s, attributes.level(name)] }
      levels.shift unless levels.first.last.exist?(*keys)
      levels.map { |name, values| [name, values.exist?(*keys) ? values.read(*keys) : :not_present] }
    end

    private

    def unlink_from(levels, keys)
      levels.each { |level| unlink(level, *keys) }
    end
  end
end
