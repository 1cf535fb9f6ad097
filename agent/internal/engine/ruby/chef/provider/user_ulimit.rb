# frozen_string_literal: true

class Chef
  class Provider
    # Writes the user's file for pam_limits.
    class UserUlimit < Muster::Composite
      FOLDER = '/etc/security/limits.d'

      def action_create
        lines = limits.map { |(type, item), value| "#{new_resource.username} #{type} #{item} #{value}" }
        check_open_files
        make_folder(FOLDER)
        put_file(path, text_of(heading, '', lines), mode: '0644')
      end

      def action_delete
        delete_file(path)
      end

      private

      def path
        "#{FOLDER}/#{new_resource.filename}"
      end

      # It is only a warning, since a later resource may raise the kernel's maximum.
      def check_open_files
        wanted = (new_resource.filehandle_limit || new_resource.filehandle_hard_limit).to_i
        most = lines_in('/proc/sys/fs/nr_open').first&.to_i
        caution("#{wanted} open files are more than fs.nr_open, so logins may fail: raise that with sysctl") if most && wanted > most
      end

      def limits
        given = Chef::Resource::UserUlimit::LIMITS.select { |name, _| new_resource.public_send(name) }
        overruled = given.keys.select { |name| (whole = name.to_s.sub(/_(soft|hard)_/, '_').to_sym) != name && given.key?(whole) }
        caution("#{overruled.join(' and ')} has no effect beside the limit for both") unless overruled.empty?
        (given.keys - overruled).map { |name| [given[name], new_resource.public_send(name)] }
      end
    end
  end
end
