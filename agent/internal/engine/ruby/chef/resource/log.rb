# frozen_string_literal: true

class Chef
  class Resource
    # A line in the run's log, written in the converge phase.
    class Log < Resource
      provided_by :log
      actions :write
      default_action :write

      property :message, String, name_property: true
      property :level, Symbol, default: :info, equal_to: %i[debug info warn error fatal]

      def display_name
        sensitive && !self.class.properties[:message].set?(self) ? 'log[(sensitive)]' : super
      end
    end
  end
end
