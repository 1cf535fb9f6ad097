# frozen_string_literal: true

class Chef
  class Resource
    # A named entry in a user's crontab.
    class Cron < Resource
      LIMITS = { minute: 59, hour: 23, day: 31, month: 12, weekday: 7 }.freeze
      WEEKDAYS = %i[sunday monday tuesday wednesday thursday friday saturday].freeze

      provided_by :cron
      actions :create, :delete
      default_action :create

      LIMITS.each do |field, limit|
        property field, String, default: '*', coerce: (proc do |given|
          text = ((field == :weekday && WEEKDAYS.index(given)) || given).to_s
          raise RangeError, "the #{field} must be at most #{limit}, not #{text}" if text.match?(/\A\d+\z/) && text.to_i > limit

          text
        end)
      end
      property :time, Symbol, equal_to: %i[reboot yearly annually monthly weekly daily midnight hourly], doc: 'instead of the five fields'
      property :command, String
      property :user, String, default: 'root'
      property :mailto, String
      property :path, String
      property :home, String
      property :shell, String
      property :environment, Hash, default: {}

      def provider_properties(action)
        values = super
        unused = LIMITS.keys.reject { |field| values[field] == '*' }
        Chef::Log.warn("#{display_name}: #{unused.join(', ')} has no effect beside time") if time && !unused.empty?
        quoted = Muster::Dialect[:cron_quotes_variables]
        own = (%i[mailto path shell home] & values.keys).map { |key| variable(key.upcase, values.delete(key), quoted) }
        values.update(name: name, environment: own + environment.map { |key, value| variable(key, value.to_s, false) })
      end

      private

      # cron takes a line with nothing after its = for a job, and refuses the whole table.
      def variable(key, value, quoted)
        return "#{key}=#{value}" if value.match?(/\A(["']).*\1\z/)

        quoted || value.strip.empty? ? %(#{key}="#{value}") : "#{key}=#{value}"
      end
    end
  end
end
