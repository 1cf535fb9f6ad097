# frozen_string_literal: true

class Chef
  class Provider
    # Installs the platform's compiler and the tools that builds expect.
    class BuildEssential < Muster::Composite
      DEBIAN = %w[autoconf binutils-doc bison build-essential flex gettext ncurses-dev].freeze
      RPM = %w[autoconf bison flex gcc gcc-c++ gettext kernel-devel make m4 ncurses-devel patch].freeze
      PACKAGES = { 'debian' => DEBIAN, 'rhel' => RPM, 'amazon' => RPM, 'fedora' => RPM }.freeze

      def action_install
        packages = PACKAGES[node['platform_family']]
        return converge_part(Chef::Resource::Package, packages, :install) if packages

        complaint = "the packages of the family #{node['platform_family']} are not known: install a compiler with package"
        new_resource.raise_if_unsupported ? raise(Chef::Exceptions::UnsupportedPlatform, complaint) : caution(complaint)
      end

      def action_upgrade
        caution('upgrade is for macOS, and does nothing here: use install')
      end
    end
  end
end
