# frozen_string_literal: true

class Chef
  class Provider
    # Points /etc/localtime at the zone, which systemd and the C library both follow.
    class Timezone < Muster::Composite
      ZONES = '/usr/share/zoneinfo'
      LINK = '/etc/localtime'

      def action_set
        zone = new_resource.timezone
        installing = !::File.directory?(ZONES) && converge_part(Chef::Resource::Package, 'tzdata', :install)
        known = (installing && whyrun_mode?) || known?(zone)
        refuse("there is no time zone #{zone} in #{ZONES}: give a name such as Europe/Paris") unless known
        converge_part(Chef::Resource::Link, LINK, :create, to: "#{ZONES}/#{zone}") unless linked?(zone)
        put_file('/etc/timezone', "#{zone}\n") if ::File.exist?('/etc/timezone') # Debian's tzdata would go back to what this says
      end

      private

      def known?(zone)
        ::File.file?("#{ZONES}/#{zone}") && ::File.binread("#{ZONES}/#{zone}", 4) == 'TZif'
      end

      # timedatectl makes a relative link.
      def linked?(zone)
        ::File.symlink?(LINK) && ::File.expand_path(::File.readlink(LINK), '/etc') == "#{ZONES}/#{zone}"
      end
    end
  end
end
