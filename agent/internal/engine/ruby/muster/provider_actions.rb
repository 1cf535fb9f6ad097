# frozen_string_literal: true

module Muster
  # The class methods with which a provider declares its actions.
  module ProviderActions
    # Converges an action's resources within that action, which is updated if any of them is.
    module InlineResources
      def run_action(action = @action)
        @run_context = run_context.create_child
        super
      end

      private

      def take_action(action)
        super
        Chef::Runner.new(run_context).converge
        new_resource.updated_by_last_action(true) if run_context.resource_collection.any?(&:updated)
      end
    end

    def action(name, &body)
      return define_method("action_#{name}", &body) unless Dialect[:unified_mode]

      define_method("compile_action_#{name}", &body) # as a method's body, it may return, and call super
      define_method("action_#{name}") { compile_and_converge_action { send("compile_action_#{name}") } }
    end

    def use_inline_resources
      include InlineResources
    end
  end
end
