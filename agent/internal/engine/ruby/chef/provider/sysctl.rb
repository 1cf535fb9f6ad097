# frozen_string_literal: true

class Chef
  class Provider
    # Sets the kernel's value first, so that one which it refuses is not kept for the next boot.
    class Sysctl < Muster::Composite
      def action_apply
        need :value
        text = text_of(comments(new_resource.comment), "#{new_resource.key} = #{new_resource.value}")
        set unless live?
        make_folder(new_resource.conf_dir)
        put_file(path, text)
      end

      # The kernel keeps its value until the next boot, unless sysctl.conf has another.
      def action_remove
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
        run('sysctl', '-w', "#{new_resource.key}=#{new_resource.value}", returns: statuses)
      end

      def statuses
        new_resource.ignore_error ? [0, 1, 255] : 0
      end
    end
  end
end
