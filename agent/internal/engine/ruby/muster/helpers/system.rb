# frozen_string_literal: true

module Muster
  module Helpers
    # The helpers that look at the host's files and environment.
    module System
      extend Questions
      extend self # rubocop:disable Style/ModuleFunction

      PATHS = %w[/usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin].freeze
      UNIT_ROOTS = %w[/etc /usr/lib /lib /run].freeze
      private_constant :PATHS, :UNIT_ROOTS

      question(:systemd) { File.exist?('/proc/1/comm') && File.read('/proc/1/comm').chomp == 'systemd' }
      question(:kitchen) { ENV.key?('TEST_KITCHEN') }
      question(:ci) { ENV.key?('CI') }
      question(:effortless) { false }

      # rubocop:disable Naming/PredicateName
      def has_systemd_unit?(unit)
        UNIT_ROOTS.any? { |root| File.exist?("#{root}/systemd/system/#{unit}") }
      end

      def has_systemd_service_unit?(service)
        has_systemd_unit?("#{service.sub(/@.*\z/, '@')}.service")
      end
      # rubocop:enable Naming/PredicateName

      def includes_recipe?(recipe, host = nil)
        (host || Chef.node).recipe?(recipe)
      end
      alias include_recipe? includes_recipe?

      # A block may turn down a program.
      def where(*programs, prepend_path: nil, extra_path: PATHS)
        folders = [*prepend_path, *ENV['PATH'].to_s.split(':'), *extra_path].uniq
        paths = programs.flatten.product(folders).map { |program, folder| File.join(folder, program) }
        paths.select { |path| File.file?(path) && File.executable?(path) && (!block_given? || yield(path)) }
      end

      def which(*programs, **places, &test)
        System.where(*programs, **places, &test).first || false
      end

      def default_paths(environment = nil)
        ((environment || ENV)['PATH'].to_s.split(':') | PATHS).join(':')
      end
      alias sanitized_path default_paths

      def file_exist?(path)
        File.exist?(path)
      end

      def file_directory?(path)
        File.directory?(path)
      end

      def file_read(path)
        File.read(path)
      end

      def file_open(*arguments, &block)
        File.open(*arguments, &block)
      end
    end
  end
end
