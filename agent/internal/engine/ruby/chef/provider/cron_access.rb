# frozen_string_literal: true

class Chef
  class Provider
    # Lists the user in one file and takes it out of the other. Other users stay, since another run may have listed them.
    class CronAccess < Muster::Composite
      ALLOW = '/etc/cron.allow'
      DENY = '/etc/cron.deny'

      def action_allow
        move(DENY, ALLOW)
      end

      def action_deny
        move(ALLOW, DENY)
      end

      private

      def move(from, to)
        user = new_resource.user
        put_file(to, text_of(lines_in(to), user), ::File.exist?(to) ? {} : access) unless lines_in(to).include?(user)
        put_file(from, text_of(lines_in(from) - [user])) if lines_in(from).include?(user)
      end

      # Debian's crontab runs as that group, and turns everyone away if it cannot read the list.
      def access
        { group: Etc.getgrnam('crontab').gid, mode: '0640' }
      rescue ArgumentError
        { mode: '0600' }
      end
    end
  end
end
