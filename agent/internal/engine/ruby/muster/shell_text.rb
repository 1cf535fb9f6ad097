# frozen_string_literal: true

module Muster
  # Reads a property that Chef put into a shell's command line, and that recipes therefore wrote for a shell.
  module ShellText
    EXPANSION = /[$`]|(?:\A|\s)~/.freeze

    class << self
      # The arguments that a shell would make of the text. Only one with something to expand costs a process.
      def words(text, property)
        words = Shellwords.split(text)
        text.match?(EXPANSION) ? expand(text, property) : words
      rescue ArgumentError
        raise Chef::Exceptions::ValidationFailed, "the property #{property} has a quote that is not closed"
      end

      # One argument, without its quotes or the spaces around it.
      # Text that a shell would not take for one argument is meant as it stands.
      def word(text)
        return text unless text.is_a?(String)
        return text.strip unless text.match?(/["'\\]/)

        words = Shellwords.split(text)
        words.size == 1 ? words.first : text
      rescue ArgumentError
        text
      end

      private

      def expand(text, property)
        shell = Mixlib::ShellOut.new('/bin/sh', '-fc', "printf '%s\\0' - #{text}")
        shell.run_command
        raise Chef::Exceptions::ValidationFailed, "a shell cannot read the property #{property}: #{shell.stderr.strip}" if shell.error?

        shell.stdout.split("\0", -1)[1..-2]
      end
    end
  end
end
