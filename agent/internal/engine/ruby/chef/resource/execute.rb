# frozen_string_literal: true

class Chef
  class Resource
    # A command.
    class Execute < Resource
      provided_by :execute
      actions :run
      default_action :run

      property :command, [String, Array], name_property: true
      property :creates, String, doc: 'skip the command if this path exists'
      property :cwd, String
      property :environment, Hash
      property :user, [String, Integer]
      property :group, [String, Integer]
      property :umask, [String, Integer]
      property :returns, [Integer, Array], default: 0
      property :timeout, Numeric, doc: 'seconds; an hour unless set'
      property :path, [Array, String], ruby_only: true, doc: 'as in Chef, it does not change PATH: use environment'
      property :live_stream, BOOLEAN, ruby_only: true, doc: 'output always goes to the log as it comes'
      alias env environment

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: path does not change the command's PATH; set that in environment") if path
        super.update(returns: Array(returns).map { |status| Integer(status) }, environment: Muster::Commands.environment(environment))
      end

      def guard_settings
        return super unless Muster::Dialect[:execute_guards_inherit]

        { cwd: cwd, environment: environment, user: user, group: group, umask: umask }
      end

      def display_name
        sensitive && name_is_command? ? "#{resource_name}[(sensitive)]" : super
      end

      private

      def name_is_command?
        !self.class.properties[:command].set?(self)
      end
    end
  end
end
