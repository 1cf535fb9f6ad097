# frozen_string_literal: true

class Chef
  # Lets a cookbook hear how the run ended. Each block gets the run's status.
  class Client
    # Calls a block as its report.
    class Callback < Chef::Handler
      def initialize(block)
        super()
        @block = block
      end

      def report
        @block.call(run_status)
      end
    end

    def self.when_run_completes_successfully(&block)
      Chef::Config[:report_handlers] << Callback.new(block)
    end

    def self.when_run_fails(&block)
      Chef::Config[:exception_handlers] << Callback.new(block)
    end
  end
end
