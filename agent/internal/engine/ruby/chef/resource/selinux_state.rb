# frozen_string_literal: true

class Chef
  class Resource
    # Whether SELinux enforces its policy.
    class SelinuxState < Resource
      actions :enforcing, :permissive, :disabled
      default_action :enforcing

      property :config_file, String, default: '/etc/selinux/config'
      property :persistent, BOOLEAN, default: true
      property :policy, String, default: proc { platform_family?('debian') ? 'default' : 'targeted' },
                                equal_to: %w[default minimum mls src strict targeted]
      property :automatic_reboot, [true, false, Symbol], default: false, doc: 'reboot after the run, if the change needs it'
    end
  end
end
