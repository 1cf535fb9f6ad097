# frozen_string_literal: true

class Chef
  # Writes to the run's log.
  class Log
    LEVELS = %i[trace debug info warn error fatal].freeze

    class << self
      def level(name = nil)
        self.level = name if name
        chosen = Chef::Config[:log_level].to_sym
        LEVELS.include?(chosen) ? chosen : :info
      end

      def level=(name)
        Chef::Config[:log_level] = name
      end

      LEVELS.each_with_index do |name, rank|
        define_method("#{name}?") { rank >= LEVELS.index(level) }
        define_method(name) do |message = nil, &block|
          STDOUT.puts("#{name.upcase}: #{block ? block.call : message}") if rank >= LEVELS.index(level)
          true
        end
      end

      def deprecation(message = nil, _location = nil, &block)
        warn(message, &block)
      end

      # For what takes a logger, or a stream to copy output to.
      def logger
        self
      end

      def <<(text)
        STDOUT.write(text)
        self
      end
    end
  end
end
