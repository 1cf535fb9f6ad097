# frozen_string_literal: true

class Chef
  class Resource
    # A user's limits, in a file of their own under /etc/security/limits.d.
    class UserUlimit < Resource
      # The properties' first words, and the items' names in limits.conf.
      ITEMS = { as: 'as', filehandle: 'nofile', process: 'nproc', locks: 'locks', memory: 'memlock', maxlogins: 'maxlogins',
                msgqueue: 'msgqueue', core: 'core', cpu: 'cpu', sigpending: 'sigpending', stack: 'stack', rss: 'rss', rtprio: 'rtprio',
                virt: 'as' }.freeze
      # Each property, with its line's type and item.
      LIMITS = ITEMS.flat_map do |word, item|
        kinds = %i[memory virt locks].include?(word) ? [] : %w[soft hard]
        [[:"#{word}_limit", ['-', item]], *kinds.map { |kind| [:"#{word}_#{kind}_limit", [kind, item]] }]
      end.to_h.freeze

      actions :create, :delete
      default_action :create

      property :username, String, name_property: true, regex: %r{\A[^\s/#]+\z}
      property :filename, String, default: proc { username == '*' ? '00_all_limits' : "#{username}_limits" }, regex: %r{\A[^/]+\z},
                                  coerce: proc { |given| given.end_with?('.conf') ? given : "#{given}.conf" }
      LIMITS.each_key { |name| property name, [String, Integer], regex: /\A(-?\d+|unlimited|infinity)\z/ }
    end
  end
end
