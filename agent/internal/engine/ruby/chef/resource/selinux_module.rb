# frozen_string_literal: true

class Chef
  class Resource
    # A module of the SELinux policy.
    class SelinuxModule < Resource
      actions :create, :delete, :install, :remove
      default_action :create

      property :module_name, String, name_property: true, regex: /\A\w[\w.-]*\z/
      property :source, String, doc: 'a cookbook file'
      property :content, String
      property :cookbook, String
      property :base_dir, String, default: '/etc/selinux/local'
    end
  end
end
