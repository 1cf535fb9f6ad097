# frozen_string_literal: true

class Chef
  class Provider
    # The base of the files in a cookbook's providers/.
    class LWRPBase < Provider
      extend Chef::Mixin::FromFile

      # Converges an action's resources within that action, which is updated if any of them is.
      module InlineResources
        def run_action(action)
          @run_context = run_context.create_child
          super
        end

        private

        def after_action
          Chef::Runner.new(run_context).converge
          new_resource.updated_by_last_action(true) if run_context.resource_collection.any?(&:updated)
        end
      end

      class << self
        def build_from_file(word, path)
          name = Muster::Loader.camelize(word)
          Provider.send(:remove_const, name) if Provider.const_defined?(name, false)
          Provider.const_set(name, Class.new(self)).class_from_file(path)
        end

        def action(name, &body)
          define_method("body_of_#{name}", &body)
          define_method("action_#{name}") do
            send("body_of_#{name}")
            after_action
          end
        end

        def use_inline_resources
          include InlineResources
        end
      end

      private

      def after_action; end
    end
  end
end
