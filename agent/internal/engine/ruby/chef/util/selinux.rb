# frozen_string_literal: true

class Chef
  module Util
    # Asks whether SELinux is on, and gives files their default labels.
    module Selinux
      include Chef::Mixin::ShellOut
      include Chef::Mixin::Which

      def selinux_enabled?
        program = which('selinuxenabled')
        program && shell_out!(program, returns: [0, 1]).exitstatus == 0
      end

      def restore_security_context(path, recurse = false) # rubocop:disable Style/OptionalBooleanParameter
        program = which('restorecon')
        return Chef::Log.warn("#{path} keeps its SELinux label, as there is no restorecon") unless program

        shell_out!(program, *('-R' if recurse), path)
      end
    end
  end
end
