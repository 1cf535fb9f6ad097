# frozen_string_literal: true

class Chef
  class Resource
    # A command.
    class Execute < Resource
      include Muster::ForeignProperties

      SYSTEM_PATH = %w[/usr/local/sbin /usr/local/bin /usr/sbin /usr/bin /sbin /bin].freeze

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
      property :timeout, [Numeric, String], doc: 'seconds; an hour unless set'
      property :live_stream, BOOLEAN, ruby_only: true, doc: 'output always goes to the log as it comes'
      alias env environment

      if Muster::Dialect[:execute_path]
        property :path, [Array, String], ruby_only: true, doc: 'as in Chef, it does not change PATH: use environment'
      end
      if Muster::Dialect[:execute_input]
        property :input, String, doc: "the command's standard input"
        property :login, BOOLEAN, default: false, doc: "take on the user's groups, HOME, SHELL, USER and LOGNAME"
        property :default_env, BOOLEAN, default: false, ruby_only: true, doc: "add the system's folders to PATH, and fix the locale"
        foreign_properties 'Windows', :domain, :password, :elevated
      end

      def provider_properties(action)
        if Muster::Dialect[:execute_path] && path
          Chef::Log.warn("#{display_name}: path does not change the command's PATH; set that in environment")
        end
        super.update(returns: Array(returns).map { |status| Integer(status) }, timeout: Float(timeout || 0),
                     environment: Muster::Commands.environment(whole_environment))
      end

      def guard_settings
        return super unless Muster::Dialect[:execute_guards_inherit]

        { cwd: cwd, environment: environment, user: user, group: group, umask: umask }
      end

      def display_name
        sensitive && name_is_command? ? "#{resource_name}[(sensitive)]" : super
      end

      private

      def whole_environment
        return environment unless Muster::Dialect[:execute_input] && default_env

        locale = %w[LC_ALL LANG LANGUAGE].product([Muster::Dialect[:shell_out_locale]]).to_h
        locale.merge('PATH' => (ENV['PATH'].to_s.split(':') | SYSTEM_PATH).join(':')).merge(Mash.new(environment || {}))
      end

      def name_is_command?
        !self.class.properties[:command].set?(self)
      end
    end
  end
end
