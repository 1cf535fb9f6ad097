# frozen_string_literal: true

class Chef
  class Provider
    # Writes the job's file.
    class CronD < Muster::Composite
      FOLDER = '/etc/cron.d'

      def action_create
        need :command
        caution("Debian's cron ignores a file with this name: use only letters, digits, _ and -") if debian? && file_name.match?(/[^\w-]/)
        text = text_of(heading, comments(new_resource.comment), new_resource.variables,
                       "#{schedule} #{new_resource.user} #{new_resource.command_with_time_out.strip}")
        make_folder(FOLDER)
        put_file(path, text, owner: 'root', mode: new_resource.mode)
      end

      def action_create_if_missing
        action_create unless ::File.exist?(path)
      end

      def action_delete
        delete_file(path)
      end

      private

      # cron ignores a file with a dot in its name.
      def file_name
        new_resource.cron_name.tr('.', '-')
      end

      def path
        "#{FOLDER}/#{file_name}"
      end

      def schedule
        fields = Muster::CronSchedule::RANGES.keys.map { |field| new_resource.public_send(field) }
        caution('the five fields have no effect beside predefined_value') if new_resource.predefined_value && fields.uniq != ['*']
        new_resource.predefined_value || fields.join(' ')
      end
    end
  end
end
