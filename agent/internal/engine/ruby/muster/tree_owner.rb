# frozen_string_literal: true

require 'etc'

module Muster
  # Gives a tree of files to a user and a group, while a running application makes and removes files in it.
  class TreeOwner
    # Each is a name, a number, or nil to leave that as it is.
    def initialize(user, group)
      @uid = number(user) { Etc.getpwnam(user).uid }
      @gid = number(group) { Etc.getgrnam(group).gid }
    end

    # Follows no link. Returns the errors of the entries that are there but cannot be changed, as on a read-only mount.
    def take(top)
      pending = [top.b]
      refusals = []
      until pending.empty?
        begin
          take_entry(pending.pop, pending)
        rescue Errno::ENOENT, Errno::ENOTDIR, Errno::ESTALE
          next
        rescue SystemCallError => e
          refusals << e
        end
      end
      refusals
    end

    private

    def number(account)
      account && (account.to_s.match?(/\A\d+\z/) ? account.to_i : yield)
    end

    def take_entry(path, pending)
      stat = File.lstat(path)
      (Dir.entries(path) - %w[. ..]).each { |name| pending << File.join(path, name.b) } if stat.directory?
      File.lchown(@uid, @gid, path) if (@uid && stat.uid != @uid) || (@gid && stat.gid != @gid)
    end
  end
end
