# frozen_string_literal: true

class Chef
  class Resource
    # Another name for cron_access.
    class CronManage < Chef::Resource::CronAccess
      @resource_name = :cron_access
    end
  end
end
