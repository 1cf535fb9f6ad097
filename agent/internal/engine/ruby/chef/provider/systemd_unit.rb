# frozen_string_literal: true

class Chef
  class Provider
    # Writes the unit's file, and leaves the rest to systemctl.
    class SystemdUnit < Muster::Composite
      # The states, as is-enabled gives them, in which a unit has no links to make.
      ENABLED = %w[enabled static indirect generated alias transient].freeze
      UNCONDITIONAL = %i[preset revert reenable restart try_restart reload_or_restart reload_or_try_restart].freeze

      def acts_on_every_run?
        action == :reload || UNCONDITIONAL.include?(action)
      end

      def action_create
        need :content
        text = new_resource.to_ini
        verify(text) if new_resource.verify && !whyrun_mode? && !(::File.file?(path) && ::File.binread(path) == text.b)
        reload_units if put_file(path, text, owner: 'root', group: 'root', mode: '0644')
      end

      def action_delete
        reload_units if delete_file(path)
      end

      def action_enable
        control('enable') unless ENABLED.include?(state('is-enabled'))
      end

      def action_disable
        control('disable') if state('is-enabled') == 'enabled'
      end

      def action_mask
        control('mask') unless state('is-enabled') == 'masked'
      end

      def action_unmask
        control('unmask') if state('is-enabled') == 'masked'
      end

      def action_start
        control('start') unless running?
      end

      def action_stop
        control('stop') if %w[active reloading activating].include?(state('is-active'))
      end

      def action_reload
        control('reload') if running?
      end

      UNCONDITIONAL.each do |verb|
        define_method("action_#{verb}") { control(verb.to_s.tr('_', '-')) }
      end

      private

      def path
        "/etc/systemd/#{scope}/#{new_resource.unit_name}"
      end

      def scope
        new_resource.user ? 'user' : 'system'
      end

      # systemd-analyze takes the unit's type from the name of the file.
      def verify(text)
        return unless (analyzer = which('systemd-analyze'))

        Dir.mktmpdir('muster-verify-') do |folder|
          ::File.binwrite(copy = "#{folder}/#{new_resource.unit_name}", text)
          check = shell_out(analyzer, 'verify', copy)
          next unless check.error?

          raise Chef::Exceptions::ValidationFailed, "systemd-analyze refused the unit; mend it, or set verify false:\n#{check.stderr}"
        end
      end

      def running?
        %w[active reloading].include?(state('is-active'))
      end

      # In a why-run, an earlier resource may have been about to bring systemctl or the user.
      def state(question)
        shell_out('systemctl', "--#{scope}", question, new_resource.unit_name, identity).stdout.strip
      rescue Errno::ENOENT, ArgumentError
        raise unless whyrun_mode?
      end

      def control(verb)
        systemctl(verb, new_resource.unit_name)
      end

      def reload_units
        systemctl('daemon-reload') if new_resource.triggers_reload
      end

      def systemctl(*arguments)
        command = ['systemctl', "--#{scope}", *arguments]
        converge_part(Chef::Resource::Execute, command.join(' '), :run, (whyrun_mode? ? {} : identity).merge(command: command))
      end

      # A user's systemd is reached through that user's own bus.
      def identity
        return {} unless new_resource.user

        runtime = "/run/user/#{Etc.getpwnam(new_resource.user).uid}"
        { user: new_resource.user, environment: { 'XDG_RUNTIME_DIR' => runtime, 'DBUS_SESSION_BUS_ADDRESS' => "unix:path=#{runtime}/bus" } }
      end
    end
  end
end
