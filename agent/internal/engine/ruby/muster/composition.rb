# frozen_string_literal: true

module Muster
  # For a provider in Ruby whose work is done by built-in resources, each of which reports its own change.
  module Composition
    def whyrun_supported?
      true
    end

    private

    # Tells whether the part changed anything.
    def converge_part(type, name, action, properties = {})
      part = type.new(name, run_context)
      part.cookbook_name = new_resource.cookbook_name
      part.source_line = new_resource.source_line
      part.sensitive(new_resource.sensitive)
      properties.each { |property, value| part.public_send(property, value) }
      Drift.judge(Drift.cause || :drift) { part.run_action(action) } # the provider has found the need for it
      new_resource.updated_by_last_action(true) if part.updated_by_last_action?
      part.updated_by_last_action?
    end
  end
end
