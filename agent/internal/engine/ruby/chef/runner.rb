# frozen_string_literal: true

class Chef
  # The converge phase: each resource in turn, with its notifications.
  class Runner
    def initialize(run_context)
      @run_context = run_context
      @delayed = []
      @queued = {}
      run_context.runner = self
    end

    # Delayed actions run even after a failure: the change that asked for them has been made, and no
    # later run would ask again. The first error is the run's.
    def converge
      resources = @run_context.resource_collection
      resources.each { |resource| @run_context.notifications_from(resource).each(&:target) }
      errors = []
      collecting(errors) do
        resources.execute_each_resource { |resource| Array(resource.action).each { |action| run_action(resource, action) } }
      end
      @delayed.each { |notification| collecting(errors) { deliver(notification) } }
      errors.drop(1).each { |error| Chef::Log.error(Muster::Failure.new(error)) }
      raise errors.first unless errors.empty?
    end

    def run_action(resource, action)
      before = notifications(resource, :before)
      before.each { |notification| deliver(notification) } if !before.empty? && resource.would_update?(action)
      resource.run_action(action)
      return unless resource.updated_by_last_action?

      notifications(resource, :immediate).each { |notification| deliver(notification) }
      notifications(resource, :delayed).each { |notification| (notification.target.run_context.runner || self).delay(notification) }
    end

    protected

    # A delayed action waits for the end of its target's collection, and is queued only once.
    def delay(notification)
      @queued[[notification.target.object_id, notification.action]] ||= @delayed << notification
    end

    private

    def notifications(sender, timing)
      sender.run_context.notifications_from(sender).select { |notification| notification.timing == timing }
    end

    def deliver(notification)
      run_action(notification.target, notification.action)
    end

    def collecting(errors)
      yield
    rescue Exception => e
      errors << e
    end
  end
end
