# frozen_string_literal: true

class Chef
  class Provider
    # Takes any action by doing nothing. Cookbooks give it to a resource on the platforms where that has no work.
    class Noop < Provider
      def run_action(*); end
    end
  end
end
