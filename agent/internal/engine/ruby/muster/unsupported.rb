# frozen_string_literal: true

module Muster
  # Chef's resources that Muster lacks. A recipe may declare one, since a guard often keeps it from acting here.
  # Taking any action of one fails the run.
  module Unsupported
    WINDOWS = 'it is only for Windows'
    MACOS = 'it is only for macOS'
    OTHER_SYSTEM = 'it is for a system that Muster does not run on'

    # The reason, and then each resource with its default action.
    RESOURCES = {
      WINDOWS => {
        batch: :run, cab_package: :install, chocolatey_package: :install, dsc_resource: :run, dsc_script: :run, env: :create,
        msu_package: :install, powershell_script: :run, registry_key: :create, windows_package: :install, windows_service: :nothing
      },
      MACOS => { homebrew_package: :install, launchd: :create, macports_package: :install, osx_profile: :install },
      OTHER_SYSTEM =>
        %w[bff freebsd ips openbsd pacman paludis portage smartos solaris zypper].map { |kind| [:"#{kind}_package", :install] }.to_h,
      'run easy_install with execute' => { easy_install_package: :install },
      'run erl_call with execute' => { erl_call: :run },
      'run ip with execute' => { ifconfig: :add, route: :add },
      'run mdadm with execute' => { mdadm: :create },
      'use git, or run svn with execute' => { subversion: :sync }
    }.freeze

    # Takes any property and any action, because none of them will be used.
    module Declaration
      def method_missing(word, *values)
        return super if word.to_s.start_with?('to_') || enclosing_provider&.singleton_class&.method_defined?(word)

        @given ||= {}
        values.empty? ? @given[word] : @given[word] = values.first
      end

      def respond_to_missing?(word, include_private)
        @given&.key?(word) || super
      end

      private

      def validate_action(action)
        action.to_sym
      end
    end

    class << self
      # The class for a word, or nil if Chef had no such resource either.
      def resource(word)
        reason, actions = RESOURCES.find { |_, words| words.key?(word) }
        return unless reason

        Class.new(Chef::Resource) do
          include Declaration
          @resource_name = word
          default_action actions[word]
          provided_by(Unsupported.provider(word, reason))
        end
      end

      def provider(name, reason)
        Class.new(Chef::Provider) { define_method(:run_action) { |*| Unsupported.refuse(name, reason) } }
      end

      # Gives a mixin methods that fail by name.
      def define_methods(mixin, names, reason)
        names.each { |name| mixin.send(:define_method, name) { |*| Unsupported.refuse(name, reason) } }
      end

      def refuse(name, reason)
        raise Chef::Exceptions::UnsupportedAction, "Muster does not support #{name}: #{reason}"
      end
    end
  end
end
