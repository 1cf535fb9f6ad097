# frozen_string_literal: true

class Chef
  # The converge phase: each resource in turn, with its notifications.
  class Runner
    TIMINGS = %i[before immediate delayed].freeze

    attr_reader :run_context

    def initialize(run_context)
      @run_context = run_context
      @finished = false
      @delayed_by = {}
      run_context.runner = self
    end

    def converge
      senders = run_context.resource_collection.all_resources.uniq { |resource| names_of(resource) }
      senders.each { |resource| TIMINGS.each { |timing| run_context.notifications_from(resource, timing).each(&:target) } }
      run_delayed_notifications(failure_of { converge_resources })
      true
    ensure
      @finished = true
    end

    # Returns Muster::Drift's verdict if the resource was updated.
    def run_action(resource, action)
      notify_before(resource, action)
      verdict = Muster::Drift.judge { resource.run_action(action) } || :drift
      return unless resource.updated_by_last_action?

      resource.immediate_notifications.each { |notification| notify_immediately(notification, verdict) }
      not_yet_delayed(resource, verdict).each { |notification| delay(notification, verdict) }
      verdict
    end

    # Called for each subscription. Here no resource has acted before all are declared.
    def subscribed(_sender, _notification); end

    def delayed_actions
      run_context.delayed_actions
    end

    def finished?
      @finished
    end

    private

    def names_of(resource)
      "#{resource.declared_key} #{resource}"
    end

    # Resources of one name share their notifications, and it is enough that one of them queues each.
    def not_yet_delayed(resource, verdict)
      all = resource.delayed_notifications
      return all if all.size < 2

      key = [names_of(resource), verdict]
      count, last = @delayed_by[key]
      @delayed_by[key] = [all.size, all.last]
      count && all[count - 1].equal?(last) ? all.drop(count) : all
    end

    def converge_resources
      run_context.resource_collection.execute_each_resource { |resource| take_actions(resource) }
    end

    def take_actions(resource)
      Array(resource.action).each { |action| run_action(resource, action) }
    end

    def notify_immediately(notification, cause)
      deliver(notification, cause)
    end

    def notify_before(resource, action)
      before = resource.before_notifications
      return if before.empty?

      due = false
      verdict = Muster::Drift.judge { due = resource.would_update?(action) } || :drift
      before.each { |notification| deliver(notification, verdict) } if due
    end

    # Delayed actions run even after a failure: the change that asked for them has been made, and no
    # later run would ask again. The first error is the run's. Subclasses in cookbooks override this.
    def run_delayed_notifications(error = nil)
      errors = [error]
      delayed_actions.each { |notification| errors << failure_of { deliver(notification, Muster::Drift.cause_of_delayed(notification)) } }
      first, *others = errors.compact
      others.each { |other| Chef::Log.error(Muster::Failure.new(other)) }
      raise first if first
    end

    # A delayed action waits for the end of its target's collection, unless that has passed.
    def delay(notification, cause)
      Muster::Drift.delayed(notification, cause)
      home = notification.target.run_context
      (home.runner&.finished? ? run_context : home).add_delayed_action(notification)
    end

    def deliver(notification, cause)
      Muster::Drift.judge(cause) { run_action(notification.target, notification.action) }
    end

    def failure_of
      yield
      nil
    rescue Exception => e
      e
    end
  end
end
