# frozen_string_literal: true

class Chef
  class Provider
    # Counts as a change, so that its notifications are sent.
    class NotifyGroup < Muster::Composite
      def acts_on_every_run?
        true
      end

      def action_run
        converge_by('send its notifications') { nil }
      end
    end
  end
end
