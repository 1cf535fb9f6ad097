# frozen_string_literal: true

module Muster
  # Lets an action change the host only where its resource differs from current_resource.
  module Comparison
    def converge_if_changed(*names, &block)
      names = new_resource.class.state_properties.map(&:name) if names.empty?
      names = names.flatten.select { |name| desired?(name) }
      names = names.reject { |name| new_resource.send(name) == current_resource.send(name) } if current_resource
      return false if current_resource && names.empty?

      converge_by(["#{current_resource ? 'update' : 'create'} it", *names.map { |name| describe_change(name) }], &block)
      true
    end

    private

    def desired?(name)
      new_resource.property_is_set?(name) || (Dialect[:defaults_are_desired_state] && new_resource.class.properties[name.to_sym].default?)
    end

    def describe_change(name)
      return "set #{name}" if new_resource.sensitive || new_resource.class.properties[name.to_sym].options[:sensitive]

      "set #{name}#{" from #{current_resource.send(name).inspect}" if current_resource} to #{new_resource.send(name).inspect}"
    end
  end
end
