# frozen_string_literal: true

class Chef
  class Resource
    # A reboot of the host, once the run has succeeded.
    class Reboot < Resource
      actions :request_reboot, :cancel

      property :reason, String, default: 'Reboot by a recipe'
      property :delay_mins, Integer, default: 0, doc: 'a minute at least, so that the run can be reported first'
    end
  end
end
