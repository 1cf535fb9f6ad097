# frozen_string_literal: true

module Muster
  # What roles and environments have in common. Their Ruby files call these methods.
  module Described
    include Chef::Mixin::FromFile

    FIELDS = { name: nil, description: '', default_attributes: {}, override_attributes: {} }.freeze

    FIELDS.each do |field, blank|
      define_method(field) do |value = nil|
        @fields ||= {}
        @fields[field] = value.is_a?(Hash) ? Mash.new(value) : value if value
        @fields[field] ||= blank.is_a?(Hash) ? Mash.new : blank
      end
    end

    def from_hash(fields)
      raise Chef::Exceptions::ValidationFailed, 'a role or an environment must be a JSON object' unless fields.is_a?(Hash)

      FIELDS.each_key { |field| public_send(field, fields[field.to_s]) }
    end

    def to_hash
      FIELDS.keys.map { |field| [field.to_s, public_send(field)] }.to_h
    end

    def to_h
      to_hash
    end

    def to_json(*arguments)
      to_hash.to_json(*arguments)
    end

    # Merges the attributes into a node's levels for the kind, which is role or env.
    def apply_to(node, kind)
      { "#{kind}_default": default_attributes, "#{kind}_override": override_attributes }.each do |level, values|
        target = node.attributes.level(level)
        target.update(Chef::Mixin::DeepMerge.merge(target, values))
      end
    end
  end
end
