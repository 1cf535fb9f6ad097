# frozen_string_literal: true

module Muster
  # An only_if or a not_if: a block, or a command that is judged by its exit status.
  class Guard
    SETTINGS = %i[cwd environment user group umask timeout].freeze
    INTERPRETERS = { bash: %w[bash -c], csh: %w[csh -c], ksh: %w[ksh -c], sh: %w[sh -c], perl: %w[perl -e], python: %w[python -c],
                     ruby: %w[ruby -e] }.freeze

    attr_reader :kind, :command, :block

    def initialize(kind, command, settings, block)
      @kind = kind
      @command = command
      @block = block
      @settings = settings.map { |name, value| [name.to_sym == :env ? :environment : name.to_sym, value] }.to_h
      unknown = @settings.keys - SETTINGS
      raise ArgumentError, "#{kind} has no option #{unknown.first}; it has #{SETTINGS.join(', ')}" unless unknown.empty?
      return if block || command.is_a?(String) || command.is_a?(Array)

      raise ArgumentError, "#{kind} takes a command or a block, not #{command.class}"
    end

    def allows?(resource)
      holds?(resource) == (kind == :only_if)
    end

    private

    def holds?(resource)
      return block.call ? true : false if block
      return Commands.succeeds?(command, settings_of(resource).merge(@settings)) if resource.guard_interpreter == :default

      Commands.succeeds?(interpreted(resource.guard_interpreter), resource.interpreter_settings.merge(@settings))
    rescue Mixlib::ShellOut::CommandTimeout
      Chef::Log.warn("The #{kind} command of #{resource.display_name} timed out, which counts as false")
      false
    end

    # A recipe that asks for the default interpreter by name gets a plain shell, even in an execute.
    def settings_of(resource)
      resource.property_is_set?(:guard_interpreter) ? {} : resource.guard_settings
    end

    def interpreted(word)
      return command if word == :execute

      words = INTERPRETERS.fetch(word) do
        raise ArgumentError, "the guard_interpreter #{word} is not supported: use #{INTERPRETERS.keys.join(', ')} or execute"
      end
      [*words, command]
    end
  end
end
