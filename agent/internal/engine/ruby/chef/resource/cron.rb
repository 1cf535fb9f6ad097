# frozen_string_literal: true

class Chef
  class Resource
    # A named entry in a user's crontab.
    class Cron < Resource
      include Muster::CronSchedule

      provided_by :cron
      actions :create, :delete
      default_action :create

      property :time, Symbol, equal_to: %i[reboot yearly annually monthly weekly daily midnight hourly], doc: 'instead of the five fields'

      def provider_properties(action)
        values = super.update(command: command_with_time_out)
        unused = Muster::CronSchedule::RANGES.keys.reject { |field| values[field] == '*' }
        Chef::Log.warn("#{display_name}: #{unused.join(', ')} has no effect beside time") if time && !unused.empty?
        quoted = Muster::Dialect[:cron_quotes_variables]
        own = (%i[mailto path shell home] & values.keys).map { |key| variable(key.upcase, values.delete(key), quoted) }
        values.update(name: name, environment: own + environment.map { |key, value| variable(key, value.to_s, false) })
      end
    end
  end
end
