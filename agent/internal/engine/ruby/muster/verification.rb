# frozen_string_literal: true

module Muster
  # Runs a file's verify checks on a copy of its new content, before that content is put in place.
  module Verification
    class << self
      def check(checks, action, properties)
        content = properties[:copy_from] ? File.binread(properties[:copy_from]) : properties[:content]
        return if content.nil? || Chef::Config[:why_run] || !replaces?(action, properties[:path], content)

        Tempfile.create('muster-verify-') do |copy|
          copy.binmode.write(content)
          copy.close
          next if checks.all? { |check| passes?(check, copy.path) }

          raise Chef::Exceptions::ValidationFailed, 'the new content failed its verify check, so the file was left as it is'
        end
      end

      private

      def replaces?(action, path, content)
        return false if action == :delete

        !File.file?(path) || (action != :create_if_missing && File.binread(path) != content.b)
      end

      def passes?(check, path)
        check.is_a?(Proc) ? check.call(path) : Commands.succeeds?(check.gsub(/%\{(path|file)\}/) { path })
      end
    end
  end
end
