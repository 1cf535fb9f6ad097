# frozen_string_literal: true

class Chef
  module Mixin
    # Finds a program.
    module Which
      def which(*names)
        folders = ENV['PATH'].to_s.split(':') | %w[/bin /usr/bin /sbin /usr/sbin]
        paths = names.product(folders).map { |name, folder| File.join(folder, name) }
        paths.find { |path| File.file?(path) && File.executable?(path) } || false
      end
    end
  end
end
