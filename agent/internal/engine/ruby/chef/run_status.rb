# frozen_string_literal: true

class Chef
  # How the run went, for handlers.
  class RunStatus
    @actions = []
    @reached = {}.compare_by_identity

    class << self
      # For each action so far, inner ones too, its resource and whether it was updated.
      attr_reader :actions

      # Its keys are the resources that were asked to act, inner ones too.
      attr_reader :reached

      def note_action(resource)
        reached[resource] = true
        actions << [resource, resource.updated_by_last_action?] if Muster::Dialect[:handlers_see_actions]
      end
    end

    attr_reader :start_time
    attr_accessor :node, :run_context, :exception, :end_time

    def initialize
      @start_time = Time.now
    end

    def elapsed_time
      end_time && (end_time - start_time)
    end

    def all_resources
      run_context ? run_context.resource_collection.all_resources : []
    end

    # Any of these may be reported as changed.
    def resource_count
      RunStatus.reached.size + all_resources.count { |resource| !RunStatus.reached.key?(resource) }
    end

    def updated_resources
      all_resources.select(&:updated)
    end

    def success?
      exception.nil?
    end

    def failed?
      !success?
    end

    def backtrace
      exception&.backtrace
    end

    def to_hash
      { node: node, success: success?, start_time: start_time, end_time: end_time, elapsed_time: elapsed_time,
        all_resources: all_resources, updated_resources: updated_resources, exception: formatted_exception, backtrace: backtrace }
    end

    def formatted_exception
      exception && "#{exception.class}: #{exception.message}"
    end
  end
end
