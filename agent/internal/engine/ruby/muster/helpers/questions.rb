# frozen_string_literal: true

module Muster
  module Helpers
    # Defines helpers that ask about a node: the one that they are given, or else the run's.
    module Questions
      private

      # The names leave out the question mark.
      def question(*names, &answer)
        names.each { |name| define_method("#{name}?") { |host = nil| answer.call(host || Chef.node) ? true : false } }
      end

      # Takes, for each name, the values of a fact that make it true.
      def questions_on(*path, table)
        table.each { |names, values| question(*names) { |host| Array(values).include?(host.dig(*path)) } }
      end
    end
  end
end
