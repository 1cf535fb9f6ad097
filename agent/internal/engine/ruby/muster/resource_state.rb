# frozen_string_literal: true

module Muster
  # A resource's properties as a whole: which are set, what the host has now, and what a namesake passes on.
  module ResourceState
    # The variables that place a resource in its run, and are no part of what it describes. Cookbooks add to the list.
    FORBIDDEN_IVARS = HIDDEN_IVARS = %i[@name @run_context @resource_name @declared_type @allowed_actions @action @guards @declared_at
                                        @updated @updated_by_last_action @enclosing_provider @cookbook_name @recipe_name @params].dup

    # A twin that load_current_value has filled in, or nil if there is no such thing on the host.
    def current_value
      return unless self.class.method_defined?(:load_current_value!)

      twin = self.class.new(name, run_context)
      (self.class.properties.values - self.class.state_properties).each { |property| property.copy(self, twin) }
      twin.cookbook_name = cookbook_name
      twin.recipe_name = recipe_name
      twin.declared_type = declared_type
      twin.method(:load_current_value!).arity == 0 ? twin.load_current_value! : twin.load_current_value!(self)
      twin
    rescue Chef::Exceptions::CurrentValueDoesNotExist
      nil
    end

    def current_value_does_not_exist!
      raise Chef::Exceptions::CurrentValueDoesNotExist
    end

    def to_hash
      self.class.properties.each_value.select { |property| property.set?(self) }
          .map { |property| [property.name, property.get(self)] }.to_h.update(name: name)
    end

    def to_h
      to_hash
    end

    def check_required_properties(action)
      self.class.required_properties.each { |property| property.demand(self, action) }
    end

    def state
      self.class.state_properties.map { |property| [property.name, property.get(self)] }.to_h
    end

    def state_for_resource_reporter
      self.class.state_properties.select { |property| property.set?(self) }
          .map { |property| [property.name, property.sensitive? ? '*sensitive value suppressed*' : property.get(self)] }.to_h
    end

    # The resource as a recipe would declare it.
    def to_text
      return 'suppressed sensitive resource output' if sensitive

      shown = to_hash.reject { |property, _| %i[name password].include?(property) }
      self.class.sensitive_properties.each { |property| shown[property.name] &&= '*sensitive value suppressed*' }
      lines = shown.map { |property, value| "  #{property} #{value.inspect}\n" }
      "#{resource_name}(#{name.inspect}) do\n#{lines.join}end\n"
    end

    def identity
      values = self.class.identity_properties.map { |property| [property.name, property.get(self)] }.to_h
      values.size > 1 ? values : values.values.first || name
    end

    # Takes on the properties of an earlier resource. A class that is not to be cloned overrides this.
    def load_from(earlier)
      (earlier.instance_variables - FORBIDDEN_IVARS).each do |variable|
        value = earlier.instance_variable_get(variable)
        instance_variable_set(variable, value.instance_of?(Array) ? value.dup : value)
      end
    end
  end
end
