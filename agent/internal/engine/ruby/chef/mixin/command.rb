# frozen_string_literal: true

class Chef
  module Mixin
    # The ways of running a command that came before shell_out.
    module Command
      extend self # rubocop:disable Style/ModuleFunction

      def run_command(options)
        return false if options[:creates] && File.exist?(options[:creates])

        status, stdout, stderr = output_of_command(options[:command], options)
        handle_command_failures(status, "STDOUT: #{stdout}\nSTDERR: #{stderr}", options)
        status
      end

      def output_of_command(command, options = {})
        settings = options.select { |name, _| %i[cwd environment user group umask timeout].include?(name) }
        done = Mixlib::ShellOut.new(command, { timeout: 3600, cwd: Dir.tmpdir }.merge(settings.compact)).run_command
        [done.status, done.stdout, done.stderr]
      end

      def handle_command_failures(status, output, options = {})
        accepted = Array(options[:returns] || 0)
        return if options[:ignore_failure] || accepted.include?(status.exitstatus)

        raise Chef::Exceptions::Exec, "the command exited with status #{status.exitstatus}, and returns accepts #{accepted}\n#{output}"
      end
    end
  end
end
