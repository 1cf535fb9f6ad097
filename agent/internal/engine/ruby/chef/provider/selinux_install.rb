# frozen_string_literal: true

class Chef
  class Provider
    # Installs the packages.
    class SelinuxInstall < Muster::Composite
      DEBIAN = %w[make policycoreutils selinux-basics selinux-policy-default selinux-policy-dev auditd setools].freeze
      RPM = %w[make policycoreutils selinux-policy selinux-policy-targeted selinux-policy-devel libselinux-utils setools-console].freeze

      %i[install upgrade remove].each do |verb|
        define_method("action_#{verb}") do
          converge_part(Chef::Resource::Package, new_resource.packages || (debian? ? DEBIAN : RPM), verb)
          make_folder('/etc/selinux') unless verb == :remove
        end
      end
    end
  end
end
