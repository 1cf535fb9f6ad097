# frozen_string_literal: true

class Chef
  module Mixin
    # Runs a command at once. The forms with ! raise if it fails.
    module ShellOut
      # The locale is fixed, because cookbooks parse the output.
      def shell_out(*words)
        options = words.last.is_a?(Hash) ? words.pop.dup : {}
        given = options.delete(:env) || options[:environment] || {}
        locale = options.delete(:default_env) == false ? {} : { 'LC_ALL' => Muster::Dialect[:shell_out_locale] }
        options[:environment] = locale.merge(given)
        words = words.flatten.compact.map(&:to_s) if Muster::Dialect[:shell_out_flattens]
        Mixlib::ShellOut.new(*words, options).run_command
      end

      def shell_out!(*words)
        shell_out(*words).tap(&:error!)
      end

      def shell_out_with_systems_locale(*words)
        Mixlib::ShellOut.new(*words).run_command
      end

      def shell_out_with_systems_locale!(*words)
        shell_out_with_systems_locale(*words).tap(&:error!)
      end

      # For a provider, whose resource may have a timeout.
      def shell_out_with_timeout(*words)
        options = words.last.is_a?(Hash) ? words.pop : {}
        seconds = new_resource.timeout if new_resource.class.method_defined?(:timeout)
        shell_out(*words, { timeout: Float(seconds || 900) }.merge(options))
      end

      def shell_out_with_timeout!(*words)
        shell_out_with_timeout(*words).tap(&:error!)
      end

      def shell_out_compact(*words)
        shell_out(*words.flatten.compact)
      end

      def shell_out_compact!(*words)
        shell_out_compact(*words).tap(&:error!)
      end
    end
  end
end
