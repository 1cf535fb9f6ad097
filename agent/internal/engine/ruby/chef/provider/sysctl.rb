# frozen_string_literal: true

class Chef
  class Provider
    # Sets the kernel's value first, so that one which it refuses is not kept for the next boot.
    class Sysctl < Muster::Composite
      REFUSED = /setting key|permission denied|cannot stat|unknown key/i.freeze

      def action_apply
        need :value
        text = text_of(comments(new_resource.comment), "#{new_resource.key} = #{new_resource.value}")
        set unless live?
        make_folder(new_resource.conf_dir)
        put_file(path, text)
      end

      # The kernel keeps its value until the next boot, unless sysctl.conf has another.
      def action_remove
        statuses = new_resource.ignore_error ? [0, 1, 255] : 0
        run('sysctl', '-p', returns: statuses) if delete_file(path) && ::File.exist?('/etc/sysctl.conf')
      end

      private

      def path
        "#{new_resource.conf_dir}/99-chef-#{new_resource.key.tr('/', '.')}.conf"
      end

      # With ignore_error, there is nothing to set for a key that the kernel lacks.
      def live?
        answer = ask('sysctl', '-n', '-e', new_resource.key)
        answer.empty? ? new_resource.ignore_error : answer.split == new_resource.value.split
      end

      def set
        setting = "#{new_resource.key}=#{new_resource.value}"
        complaint = refusal_of(setting) unless whyrun_mode?
        return converge_by("set #{new_resource.sensitive ? new_resource.key : setting}") { nil } unless complaint

        new_resource.ignore_error ? caution(complaint) : raise(Mixlib::ShellOut::ShellCommandFailed, complaint)
      end

      # Some versions of sysctl exit with 0 though the kernel refused the value.
      def refusal_of(setting)
        result = shell_out(which('sysctl') || 'sysctl', '-w', setting)
        "the kernel refused the value: #{result.stderr.strip}" if result.error? || result.stderr.match?(REFUSED)
      end
    end
  end
end
