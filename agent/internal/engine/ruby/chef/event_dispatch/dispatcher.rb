# frozen_string_literal: true

class Chef
  module EventDispatch
    # Passes the events of a run to the handlers that cookbooks register.
    class Dispatcher
      EVENTS = %i[converge_start converge_complete converge_failed run_completed run_failed resource_action_start resource_skipped
                  resource_up_to_date resource_updated resource_failed resource_completed].freeze

      attr_reader :subscribers

      def initialize
        @subscribers = []
      end

      def register(subscriber)
        subscribers << subscriber
      end

      # A handler gets as many of the event's arguments as it takes. The trial of an action for a :before notification is no event.
      def dispatch(event, arguments)
        return if Muster::Commands.rehearsing?

        subscribers.select { |subscriber| subscriber.respond_to?(event) }.each do |subscriber|
          arity = subscriber.method(event).arity
          subscriber.public_send(event, *(arity < 0 ? arguments : arguments.first(arity)))
        end
      end

      EVENTS.each { |event| define_method(event) { |*arguments| dispatch(event, arguments) } }
    end
  end
end
