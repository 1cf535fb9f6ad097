# frozen_string_literal: true

module Mixlib
  # A command that a cookbook runs for its output. It runs in a why-run too, as all recipe code does.
  class ShellOut
    class ShellCommandFailed < RuntimeError; end
    class CommandTimeout < ShellCommandFailed; end
    class InvalidCommandOption < RuntimeError; end

    OPTIONS = %i[cwd environment user group umask timeout input returns login live_stream live_stdout live_stderr
                 logger log_level log_tag sensitive].freeze

    attr_accessor(*OPTIONS)
    # As in Chef, these mean something only on Windows. Cookbooks for both systems pass them everywhere.
    attr_accessor :password, :domain, :with_logon, :elevated
    attr_reader :command, :stdout, :stderr, :status, :execution_time
    alias env= environment=
    alias valid_exit_codes= returns=

    def initialize(*words)
      @environment = {}
      @stdout = +''
      @stderr = +''
      (words.last.is_a?(Hash) ? words.pop : {}).each do |name, value|
        raise InvalidCommandOption, "a command has no option #{name}; it has #{OPTIONS.join(', ')}" unless respond_to?("#{name}=")

        public_send("#{name}=", value)
      end
      @command = words.size == 1 ? words.first : words
    end

    def run_command
      started = Time.now
      @stdout = +''
      @stderr = +''
      logger&.public_send(log_level || :debug, "#{log_tag} sh(#{shown})".lstrip)
      child = Muster::Subprocess.new(variables, Array(command).flatten.map(&:to_s), spawn_options)
      @status = child.run(input, timeout || 600, [stdout, live_stdout || live_stream], [stderr, live_stderr || live_stream])
      @execution_time = Time.now - started
      mark_binary_output
      raise CommandTimeout, "#{shown} was stopped after #{timeout || 600} s: raise its timeout if it needs longer" unless status

      self
    end

    def exitstatus
      status&.exitstatus
    end

    def valid_exit_codes
      Array(returns || 0)
    end

    def error?
      !valid_exit_codes.include?(exitstatus)
    end

    def error!
      invalid!("the command exited with status #{exitstatus.inspect}, and returns accepts #{valid_exit_codes}") if error?
    end

    def invalid!(reason = 'the command gave an unexpected result')
      raise ShellCommandFailed, "#{reason}\n#{format_for_exception}"
    end

    def format_for_exception
      sensitive ? 'Its output is sensitive' : "Command: #{shown}\nSTDOUT: #{readable(stdout)}\nSTDERR: #{readable(stderr)}"
    end

    def inspect
      "the command #{shown}"
    end

    private

    # A pattern can be tried on bytes, but not on broken text.
    def mark_binary_output
      [stdout, stderr].each { |output| output.force_encoding(Encoding::BINARY) unless output.valid_encoding? }
    end

    def shown
      sensitive ? '(sensitive)' : readable(Array(command).join(' '))
    end

    def readable(text)
      text.dup.force_encoding(Encoding::UTF_8).scrub.strip
    end

    def account
      user.is_a?(Integer) ? Etc.getpwuid(user) : Etc.getpwnam(user.to_s)
    end

    def variables
      identity = login && user ? { 'HOME' => account.dir, 'USER' => account.name, 'LOGNAME' => account.name, 'SHELL' => account.shell } : {}
      identity.merge((environment || {}).map { |name, value| [name.to_s, value&.to_s] }.to_h)
    end

    def spawn_options
      gid = group || (account.gid if login && user)
      { chdir: cwd&.to_s, umask: umask.is_a?(String) ? umask.oct : umask, uid: user, gid: gid }.select { |_, value| value }
    end
  end
end
