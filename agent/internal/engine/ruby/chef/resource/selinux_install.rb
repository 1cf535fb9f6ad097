# frozen_string_literal: true

class Chef
  class Resource
    # SELinux's policy and tools.
    class SelinuxInstall < Resource
      actions :install, :upgrade, :remove
      default_action :install

      property :packages, [String, Array], doc: "the platform's usual ones unless set"
    end
  end
end
