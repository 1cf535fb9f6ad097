# frozen_string_literal: true

module Muster
  # Has Go act in this process's stead, with whatever recipes have done to ENV, the folder and the umask.
  module Commands
    # Reading ENV would be much of the cost of these providers' actions.
    START_NO_COMMANDS = %w[file directory link].freeze

    @first_umask = File.umask
    @state = nil
    @rehearsing = false

    class << self
      def call(name, arguments)
        share_state(@state && START_NO_COMMANDS.include?(arguments[:provider]) ? @state[:parent][:env] : ENV.to_hash)
        Host.call(name, arguments)
      end

      def rehearsing?
        @rehearsing
      end

      def rehearse
        before = [Chef::Config[:why_run], @rehearsing]
        Chef::Config[:why_run] = @rehearsing = true
        yield
      ensure
        Chef::Config[:why_run], @rehearsing = before
      end

      def succeeds?(command, settings = {})
        settings = settings.merge(command: command, environment: environment(settings[:environment]))
        call('status', settings.reject { |_, value| value.nil? }).zero?
      end

      def environment(variables)
        variables && {}.update(variables).transform_values { |value| value&.to_s }
      end

      private

      def share_state(env)
        state = {
          parent: { env: env, dir: folder, umask: File.umask, first_umask: @first_umask },
          settings: {
            why_run: Chef::Config[:why_run] ? true : false, file_backup_path: Chef::Config[:file_backup_path],
            keep_labels: !Chef::Config[:enable_selinux_file_permission_fixup]
          }
        }
        Host.call('state', @state = state) unless state == @state
      end

      def folder
        Dir.pwd
      rescue Errno::ENOENT # a recipe has deleted it
        '/'
      end
    end
  end
end
