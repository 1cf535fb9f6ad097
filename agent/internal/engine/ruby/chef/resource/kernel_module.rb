# frozen_string_literal: true

class Chef
  class Resource
    # A module of the kernel, now and at each boot.
    class KernelModule < Resource
      actions :install, :uninstall, :blacklist, :disable, :enable, :load, :unload
      default_action :install

      property :modname, String, name_property: true, regex: /\A\w[\w.-]*\z/
      property :options, Array
      property :load_dir, String, default: '/etc/modules-load.d'
      property :unload_dir, String, default: '/etc/modprobe.d'
    end
  end
end
