# frozen_string_literal: true

class Chef
  class Resource
    # Another name for sysctl.
    class SysctlParam < Chef::Resource::Sysctl
      @resource_name = :sysctl
    end
  end
end
