# frozen_string_literal: true

class Chef
  class Provider
    # Runs semanage permissive.
    class SelinuxPermissive < Muster::SelinuxProvider
      def action_add
        run('semanage', 'permissive', '-a', new_resource.context) unless listed?
      end

      def action_delete
        run('semanage', 'permissive', '-d', new_resource.context) if listed?
      end

      private

      def listed?
        ask!('semanage', 'permissive', '-l', '-n').split.include?(new_resource.context)
      end
    end
  end
end
