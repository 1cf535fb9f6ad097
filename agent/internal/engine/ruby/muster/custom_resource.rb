# frozen_string_literal: true

module Muster
  # The class methods with which a resource holds its own actions, as in Chef 12.
  module CustomResource
    # What those actions can do beyond a provider's: learn the host's state from load_current_value.
    module Action
      def whyrun_supported?
        true
      end

      def load_current_resource
        @current_resource = new_resource.current_value
      end

      def load_after_resource
        @after_resource = new_resource.current_value
      end

      private

      # A bare property that the recipe did not set has the host's value, if that is known.
      def holder_of(name)
        unset = current_resource && new_resource.class.properties.key?(name) && !new_resource.property_is_set?(name)
        unset ? current_resource : new_resource
      end
    end

    def action(name, &body)
      default_action(name) if default_action == [:nothing]
      actions(name)
      action_class.action(name, &body)
    end

    def action_class(&body)
      unless Dialect[:custom_resources]
        raise Chef::Exceptions::UnsupportedAction, 'custom resources came with Chef 12: use that dialect, or put the actions in providers/'
      end

      @action_class ||= Class.new(superclass.custom? ? superclass.action_class : Chef::Provider::LWRPBase) do
        include Action
        use_inline_resources
      end
      @action_class.class_eval(&body) if body
      @action_class
    end
    alias declare_action_class action_class

    def custom?
      instance_variable_defined?(:@action_class) || (superclass.is_a?(CustomResource) && superclass.custom?)
    end

    def load_current_value(&body)
      define_method(:load_current_value!, &body) # as a method's body, it may return
    end

    # The action class, once it can call the resource's methods by their bare names.
    def custom_provider
      @custom_provider ||= action_class.tap { |provider| lendable.each { |name| lend(provider, name) unless own_method?(provider, name) } }
    end

    private

    def lendable
      if Dialect[:bare_properties_in_actions]
        (instance_methods - Object.instance_methods).grep_v(/\Ato_/) | properties.keys | [:name]
      else
        accessors = properties.keys.flat_map { |name| [name, :"#{name}="] }
        (instance_methods - Chef::Resource::LWRPBase.instance_methods - accessors) << :property_is_set?
      end
    end

    # Ruby's private methods, such as system, give way to a property. An action's private helpers do not.
    def own_method?(provider, name)
      provider.method_defined?(name) || (provider.private_method_defined?(name) && !Object.private_method_defined?(name))
    end

    # With a property called user, `user` reads it and `user 'x'` still declares a resource.
    def lend(provider, name)
      property = properties.key?(name)
      provider.send(:define_method, name) do |*arguments, &block|
        next method_missing(name, *arguments, &block) if property && !arguments.empty? && respond_to_missing?(name, false)

        (arguments.empty? ? holder_of(name) : new_resource).send(name, *arguments, &block)
      end
      provider.send(:ruby2_keywords, name) if respond_to?(:ruby2_keywords, true)
    end
  end
end
