# frozen_string_literal: true

module Muster
  # Converges an action's resources one by one, as each is declared. So a notification may come before its target,
  # and a subscription after its sender.
  class UnifiedRunner < Chef::Runner
    def initialize(run_context)
      super
      @verdicts = {} # of the updated resources, by name
      @waiting_delayed = []
      @waiting_immediate = {} # by the target or its name
      @arrivals = 0
      run_context.resource_collection.on_insert { |resource| converge_declared(resource) }
    end

    def run_action(resource, action)
      super.tap { |verdict| @verdicts[resource.declared_key] = verdict if verdict }
    end

    def subscribed(sender, notification)
      return unless (verdict = @verdicts[sender])

      case notification.timing
      when :immediate then await_target(notification, verdict)
      when :delayed then delay(notification, verdict)
      else raise Chef::Exceptions::UnifiedModeBeforeSubscriptionEarlierResource,
                 "it subscribes to #{sender} with :before, but in unified mode that has acted already: declare this resource first"
      end
    end

    private

    def converge_declared(resource)
      take_actions(resource)
      names = [resource.declared_key, resource.to_s].select { |name| run_context.resource_collection.latest(name).equal?(resource) }
      due = [resource, *names].flat_map { |target| @waiting_immediate.delete(target) || [] }
      due.sort_by(&:first).each { |_, notification, verdict| deliver(notification, verdict) }
    end

    def await_target(notification, verdict)
      (@waiting_immediate[notification.resource] ||= []) << [@arrivals += 1, notification, verdict]
    end

    # The resources have acted. What is left is to settle the delayed actions that were queued by name.
    def converge_resources
      @waiting_delayed.each { |notification, verdict| Drift.delayed(notification, verdict) }
      run_context.requeue_delayed_actions
    end

    def notify_before(resource, action)
      early = resource.before_notifications.find { |notification| !notification.known? }
      return super unless early

      complaint = "it notifies #{early.resource} with :before, but that is not declared yet: in unified mode, declare it first"
      raise Failure.blame(Chef::Exceptions::ResourceNotFound.new(complaint), resource)
    end

    def notify_immediately(notification, verdict)
      notification.known? ? super : await_target(notification, verdict)
    end

    def delay(notification, verdict)
      return super if notification.known?

      @waiting_delayed << [notification, verdict]
      delayed_actions << notification
    end
  end
end
