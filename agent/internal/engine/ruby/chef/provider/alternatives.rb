# frozen_string_literal: true

class Chef
  class Provider
    # Asks and tells update-alternatives, which the RHEL family has under that name too.
    class Alternatives < Muster::Composite
      PROGRAM = 'update-alternatives'

      def acts_on_every_run?
        action == :refresh
      end

      def action_install
        need :path, :priority
        return if priorities[new_resource.path] == new_resource.priority

        run(PROGRAM, '--install', new_resource.link, new_resource.link_name, new_resource.path, new_resource.priority)
      end

      def action_set
        need :path
        tell('--set', new_resource.path) unless chosen == new_resource.path
      end

      def action_remove
        need :path
        tell('--remove', new_resource.path) if priorities.key?(new_resource.path)
      end

      def action_auto
        tell('--auto') unless automatic?
      end

      # Debian's program has no --refresh, and mends the links when it is given the same choice again.
      def action_refresh
        return tell('--refresh') unless debian?

        automatic? || chosen.nil? ? tell('--auto') : tell('--set', chosen)
      end

      private

      def tell(verb, *arguments)
        run(PROGRAM, verb, new_resource.link_name, *arguments)
      end

      def state
        @state ||= ask(PROGRAM, '--display', new_resource.link_name)
      end

      def priorities
        state.scan(%r{^(/.*) - (?:family \S+ )?priority (-?\d+)$}).to_h.transform_values(&:to_i)
      end

      def chosen
        state[/link currently points to (.*)$/, 1]
      end

      def automatic?
        state.match?(/\A\S+ - (auto mode|status is auto)/)
      end
    end
  end
end
