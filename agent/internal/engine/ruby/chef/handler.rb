# frozen_string_literal: true

class Chef
  # The base of report and exception handlers. A subclass defines report.
  class Handler
    attr_reader :run_status

    %i[start_time end_time elapsed_time run_context exception backtrace node success? failed?].each do |name|
      define_method(name) { run_status.public_send(name) }
    end

    def all_resources
      Muster::Dialect[:handlers_see_actions] ? RunStatus.actions.map(&:first) : run_status.all_resources
    end

    def updated_resources
      Muster::Dialect[:handlers_see_actions] ? RunStatus.actions.select(&:last).map(&:first) : run_status.updated_resources
    end

    def report; end

    def data
      run_status.to_hash
    end

    # A handler's error is logged, and does not change the outcome of the run.
    def run_report_safely(run_status)
      @run_status = run_status
      report
    rescue Exception => e
      Chef::Log.error("The handler #{self.class} failed: #{Muster::Failure.new(e)}")
    end
  end
end
