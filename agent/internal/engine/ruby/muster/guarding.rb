# frozen_string_literal: true

module Muster
  # A resource's only_if and not_if, and what their commands take from it.
  module Guarding
    %i[only_if not_if].each do |kind|
      define_method(kind) do |command = nil, settings = {}, &block|
        @guards[kind] << Guard.new(kind, command, settings, block) if command || block
        @guards[kind]
      end
    end

    # How a command in a guard runs, unless the guard says otherwise.
    def guard_settings
      {}
    end

    def default_guard_interpreter
      guard_settings.empty? ? :default : :execute
    end

    # What a guard_interpreter takes over from its resource.
    def interpreter_settings
      is_a?(Chef::Resource::Execute) ? { cwd: cwd, environment: environment, user: user, group: group, umask: umask } : {}
    end

    private

    def refusing_guard
      (only_if + not_if).find { |guard| !guard.allows?(self) }
    end
  end
end
