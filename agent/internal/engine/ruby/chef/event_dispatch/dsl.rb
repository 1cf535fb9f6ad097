# frozen_string_literal: true

class Chef
  module EventDispatch
    # What the block of Chef.event_handler is evaluated in. It is the handler too.
    class DSL
      def initialize(&block)
        @blocks = Hash.new { |blocks, event| blocks[event] = [] }
        instance_eval(&block)
      end

      def on(event, &block)
        unless Dispatcher::EVENTS.include?(event.to_sym)
          raise Chef::Exceptions::InvalidEventType, "Muster does not announce the event #{event}; it has #{Dispatcher::EVENTS.join(', ')}"
        end

        @blocks[event.to_sym] << block
      end

      Dispatcher::EVENTS.each do |event|
        define_method(event) { |*arguments| @blocks[event].each { |block| block.call(*arguments) } }
      end
    end
  end
end
