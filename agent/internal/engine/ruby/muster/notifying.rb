# frozen_string_literal: true

module Muster
  # How a resource asks another to act, or asks to be told.
  module Notifying
    def notifies(action, targets, timing = :delayed)
      each_reference(targets) { |target| run_context.add_notification(self, Notification.new(self, action, target, timing)) }
    end

    def subscribes(action, senders, timing = :delayed)
      each_reference(senders) do |sender|
        notification = Notification.new(self, action, self, timing)
        home, name = sender.is_a?(Chef::Resource) ? [sender.run_context, sender.declared_key] : [run_context, sender]
        home.add_notification(name, notification)
        home.runner&.subscribed(name, notification)
      end
    end

    # Queues actions of this resource for the end of its collection, whether or not anything changes.
    def delayed_action(actions)
      Array(actions).each do |action|
        notification = Notification.new(self, validate_action(action), self, :delayed)
        Drift.delayed(notification, Drift.cause)
        run_context.add_delayed_action(notification)
      end
    end

    %i[before immediate delayed].each do |timing|
      define_method("#{timing}_notifications") { run_context.notifications_from(self, timing) }
    end

    def notifies_immediately(action, targets)
      notifies(action, targets, :immediate)
    end

    def notifies_delayed(action, targets)
      notifies(action, targets, :delayed)
    end

    private

    def each_reference(references, &block)
      [references].flatten.each do |reference|
        reference.is_a?(Chef::Resource) ? yield(reference) : run_context.resource_collection.names_in(reference).each(&block)
      end
      true
    end
  end
end
