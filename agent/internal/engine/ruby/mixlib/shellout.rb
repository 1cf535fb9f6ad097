# frozen_string_literal: true

module Mixlib
  # The errors of commands, under the names by which recipes rescue them.
  class ShellOut
    class ShellCommandFailed < RuntimeError; end
    class CommandTimeout < ShellCommandFailed; end

    def initialize(*)
      raise Chef::Exceptions::UnsupportedAction, 'Mixlib::ShellOut is not supported: use an execute resource, or backticks'
    end
  end
end
