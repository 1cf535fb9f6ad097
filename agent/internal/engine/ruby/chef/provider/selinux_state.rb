# frozen_string_literal: true

class Chef
  class Provider
    # Sets the mode now, where that needs no reboot, and for later boots.
    class SelinuxState < Muster::SelinuxProvider
      private

      def take_action(wanted)
        now = mode
        needs_reboot = (now == 'disabled') != (wanted == :disabled)
        refuse('SELinux is switched on or off only by a reboot: leave persistent true') if needs_reboot && !new_resource.persistent
        run('setenforce', wanted == :enforcing ? 1 : 0) unless needs_reboot || now == wanted.to_s
        changed = new_resource.persistent && put_settings(new_resource.config_file, SELINUX: wanted, SELINUXTYPE: new_resource.policy)
        await_reboot(wanted, changed) if needs_reboot
      end

      def await_reboot(wanted, changed)
        run('selinux-activate') if changed && wanted != :disabled && which('selinux-activate')
        # Only once: a kernel that stays as it was must not be rebooted by every run.
        changed && new_resource.automatic_reboot ? reboot : caution("SELinux will be #{wanted} after a reboot")
      end

      def reboot
        verb = new_resource.automatic_reboot == true ? :request_reboot : new_resource.automatic_reboot
        converge_part(Chef::Resource::Reboot, 'selinux_state', verb, reason: 'A change of the state of SELinux')
      end
    end
  end
end
