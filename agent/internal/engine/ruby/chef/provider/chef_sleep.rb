# frozen_string_literal: true

class Chef
  class Provider
    # Waits, unless this is a why-run.
    class ChefSleep < Muster::Composite
      def acts_on_every_run?
        true
      end

      def action_sleep
        converge_by("sleep for #{new_resource.seconds} s") { sleep(new_resource.seconds.to_i) }
      end
    end
  end
end
