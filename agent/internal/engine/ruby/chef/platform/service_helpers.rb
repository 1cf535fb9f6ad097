# frozen_string_literal: true

class Chef
  class Platform
    # Tells which init systems the host has.
    module ServiceHelpers
      # The systemd entry is the folder by which the service resource knows that systemd is running.
      SYSTEMS = { debian: '/usr/sbin/update-rc.d', invokercd: '/usr/sbin/invoke-rc.d', upstart: '/sbin/initctl', insserv: '/sbin/insserv',
                  systemd: '/run/systemd/system', redhat: '/sbin/chkconfig' }.freeze
      DEFINITIONS = {
        initd: %w[/etc/init.d/NAME], upstart: %w[/etc/init/NAME.conf], xinetd: %w[/etc/xinetd.d/NAME], etc_rcd: %w[/etc/rc.d/NAME],
        systemd: %w[/etc /run /lib /usr/lib].product(%w[NAME NAME.service]).map { |root, unit| "#{root}/systemd/system/#{unit}" }
      }.freeze

      class << self
        def service_resource_providers
          SYSTEMS.select { |_, path| File.exist?(path) }.keys
        end

        # The init systems that have a definition of the service.
        def config_for_service(name)
          DEFINITIONS.select { |_, paths| paths.any? { |path| File.exist?(path.sub('NAME') { name }) } }.keys
        end
      end
    end
  end
end
