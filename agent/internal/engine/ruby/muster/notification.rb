# frozen_string_literal: true

module Muster
  # One resource's request that another act. The target may be a name, since it may be declared later.
  class Notification
    TIMINGS = { delayed: :delayed, immediate: :immediate, immediately: :immediate }
              .merge(Dialect[:before_notifications] ? { before: :before } : {}).freeze

    attr_reader :action, :timing

    def initialize(declarer, action, target, timing)
      @declarer = declarer
      @action = action.to_sym
      @target = target
      @place = Source.caller_place
      @timing = TIMINGS.fetch(timing.to_sym) do
        raise ArgumentError, "the timing #{timing.inspect} is not supported: use #{TIMINGS.keys.map(&:inspect).join(', ')}"
      end
    end

    def target
      @target = @declarer.run_context.resource_collection.find(@target) unless @target.is_a?(Chef::Resource)
      @target
    rescue Chef::Exceptions::ResourceNotFound
      error = Chef::Exceptions::ResourceNotFound.new("it notifies #{@target}, which no recipe of this run declares")
      raise Failure.blame(error, @declarer, @place)
    end

    # Whether the target has been declared yet.
    def known?
      !target.nil?
    rescue Chef::Exceptions::ResourceNotFound
      false
    end

    # The target as far as it is known: the resource, or else its name.
    def resource
      @target
    end

    def duplicates?(other)
      action == other.action && resource == other.resource
    end
  end
end
