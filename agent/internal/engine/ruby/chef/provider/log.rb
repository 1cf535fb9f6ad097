# frozen_string_literal: true

class Chef
  class Provider
    # Writes the message, which before Chef 18 counts as a change even if its level is not shown.
    class Log < Provider
      def whyrun_supported?
        true
      end

      def acts_on_every_run?
        true
      end

      def action_write
        Chef::Log.public_send(new_resource.level, new_resource.sensitive ? '(sensitive)' : new_resource.message)
        new_resource.updated_by_last_action(true) if Muster::Dialect[:log_is_updated]
      end
    end
  end
end
