# frozen_string_literal: true

class Chef
  class Resource
    # A job in a file of its own under /etc/cron.d.
    class CronD < Resource
      include Muster::CronSchedule

      actions :create, :create_if_missing, :delete
      default_action :create

      property :cron_name, String, name_property: true, regex: %r{\A[^/]+\z}
      property :predefined_value, String, equal_to: %w[@reboot @yearly @annually @monthly @weekly @daily @midnight @hourly],
                                          doc: 'instead of the five fields'
      property :comment, String
      property :random_delay, Integer
      property :mode, [String, Integer], default: '0600'

      def variables
        own = { MAILTO: mailto, PATH: path, SHELL: shell, HOME: home, RANDOM_DELAY: random_delay }.compact
        (own.to_a + environment.to_a).map { |key, value| variable(key, value.to_s, false) }
      end
    end
  end
end
