# frozen_string_literal: true

module Muster
  # A known_hosts file that gathers a run's entries. The lines of other hosts stay, since another run may have written them.
  class KnownHosts < Chef::Resource::File
    # Chef's name for it, to which recipes subscribe.
    @resource_name = :template

    # Takes a host, the type of its key and the key.
    def add(entry, hashed)
      entries[entry] = hashed
    end

    private

    def entries
      @entries ||= {}
    end

    def content_properties(_action)
      lines = ::File.file?(path) ? ::File.binread(path).lines.map(&:chomp) : []
      kept = lines.reject { |line| replaced?(line.split) }
      added = entries.keys.sort.reject { |entry| kept.any? { |line| lists?(line.split, entry) } }
      { content: [*kept, *added.map { |entry| line_for(entry) }].map { |line| "#{line}\n".b }.join }
    end

    def replaced?(words)
      rivals = entries.keys.select { |host, type| words[1] == type && names?(words[0], host) }
      !rivals.empty? && rivals.none? { |entry| lists?(words, entry) }
    end

    def lists?(words, entry)
      words[1, 2] == entry[1, 2] && names?(words[0], entry[0]) && words[0].start_with?('|') == entries[entry]
    end

    def names?(field, host)
      salt = field[/\A\|1\|([^|]+)\|/, 1]
      field == (salt ? hashed(host, salt.unpack1('m')) : host)
    end

    def line_for(entry)
      [entries[entry] ? hashed(entry[0], Random.new.bytes(20)) : entry[0], *entry.drop(1)].join(' ')
    end

    def hashed(host, salt)
      require 'openssl'
      "|1|#{[salt].pack('m0')}|#{[OpenSSL::HMAC.digest('SHA1', salt, host.downcase)].pack('m0')}"
    end
  end
end
