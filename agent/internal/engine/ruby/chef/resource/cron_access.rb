# frozen_string_literal: true

class Chef
  class Resource
    # A user in /etc/cron.allow or /etc/cron.deny.
    class CronAccess < Resource
      actions :allow, :deny
      default_action :allow

      property :user, String, name_property: true
    end
  end
end
