# frozen_string_literal: true

class Chef
  class Node
    # Makes the read-only copies that reading an attribute returns.
    module Immutable
      HASH_MUTATORS = %i[[]= store clear compact! delete delete_if filter! keep_if merge! reject! replace select! shift
                         transform_keys! transform_values! update].select { |name| Hash.method_defined?(name) }.freeze
      ARRAY_MUTATORS = %i[<< []= append clear collect! compact! concat delete delete_at delete_if fill filter! flatten!
                          insert keep_if map! pop prepend push reject! replace reverse! rotate! select! shift shuffle!
                          slice! sort! sort_by! uniq! unshift].select { |name| Array.method_defined?(name) }.freeze

      class << self
        def copy(value)
          case value
          when Hash then ImmutableMash.new(value)
          when Array then ImmutableArray.new(value.map { |item| copy(item) })
          when Muster::Deferred then value.__convert { |made| copy(made) }
          else value
          end
        end

        # A deep copy in plain hashes and arrays.
        def thaw(value)
          case value
          when Hash then {}.update(value).transform_values { |item| thaw(item) }
          when Array then Array.new(value).map { |item| thaw(item) }
          when Muster::Deferred then thaw(value.__value)
          else lazy?(value) ? thaw(value.call) : value
          end
        end

        def lazy?(value)
          value.is_a?(Chef::DelayedEvaluator) && Muster::Dialect[:lazy_attributes]
        end

        # The error for a word that is no method of the node or of a hash in it.
        def unknown(word, holder, is_key)
          return NoMethodError.new("#{holder} has no attribute or method #{word}") if Muster::Dialect[:attributes_as_methods]

          key = word.to_s.chomp('=')
          advice = "; since Chef 13, write ['#{key}'] for an attribute" if is_key || key != word.to_s
          advice = "; since Chef 14, write #{key.sub('set', 'normal')}" if %w[set set_unless].include?(key)
          NoMethodError.new("#{holder} has no method #{word}#{advice}")
        end

        def refuse(key = 'key')
          raise Chef::Exceptions::ImmutableAttributeModification,
                "attributes are read-only here: say at which level to write, as in node.default['#{key}'] = value"
        end
      end
    end
  end
end
