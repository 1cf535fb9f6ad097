# frozen_string_literal: true

class Chef
  module EventDispatch
    # The base of event handlers. A subclass has a method for each event that it wants.
    class Base
      Dispatcher::EVENTS.each { |event| define_method(event) { |*| nil } }
    end
  end
end
