# frozen_string_literal: true

class Chef
  # How the run went, for handlers.
  class RunStatus
    @actions = []

    class << self
      # For each action so far, inner ones too, its resource and whether it was updated.
      attr_reader :actions

      def note_action(resource)
        actions << [resource, resource.updated_by_last_action?]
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
