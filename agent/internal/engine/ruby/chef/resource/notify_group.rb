# frozen_string_literal: true

class Chef
  class Resource
    # Notifications that several resources share.
    class NotifyGroup < Resource
      actions :run
    end
  end
end
