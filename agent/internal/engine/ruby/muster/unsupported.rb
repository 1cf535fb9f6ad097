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

    # The same for those that came after Chef 12.
    LATER = {
      WINDOWS => {
        chef_client_scheduled_task: :add, chocolatey_config: :set, chocolatey_feature: :enable, chocolatey_installer: :install,
        chocolatey_source: :add, powershell_package: :install, powershell_package_source: :register
      }.merge({
        ad_join: :join, audit_policy: :set, auto_run: :create, certificate: :create, defender: :enable, defender_exclusion: :add,
        dfs_folder: :create, dfs_namespace: :create, dfs_server: :configure, dns_record: :create, dns_zone: :create, env: :create,
        feature: :install, feature_dism: :install, feature_powershell: :install, firewall_profile: :enable, firewall_rule: :create,
        font: :install, pagefile: :set, path: :add, printer: :create, printer_port: :create, security_policy: :set, share: :create,
        shortcut: :create, task: :create, uac: :configure, update_settings: :set, user_privilege: :add, workgroup: :join
      }.map { |kind, action| [:"windows_#{kind}", action] }.to_h),
      MACOS => {
        chef_client_launchd: :enable, dmg_package: :install, homebrew_cask: :install, homebrew_tap: :tap, homebrew_update: :periodic,
        macos_pkg: :install, macos_userdefaults: :write, macosx_service: :nothing, plist: :set
      },
      OTHER_SYSTEM => { zypper_repository: :create },
      "Muster's agent takes the place of chef-client" => {
        chef_client_config: :create, chef_client_cron: :add, chef_client_systemd_timer: :add, chef_client_trusted_certificate: :add
      },
      'use an encrypted data bag' => { chef_vault_secret: :create },
      'Muster does not run InSpec' => { inspec_input: :add, inspec_waiver: :add, inspec_waiver_file_entry: :add },
      'run hab with execute' => {
        habitat_config: :apply, habitat_install: :install, habitat_package: :install, habitat_service: :load, habitat_sup: :run,
        habitat_user_toml: :create
      },
      'run subscription-manager or dnf with execute' => {
        rhsm_errata: :install, rhsm_errata_level: :install, rhsm_register: :register, rhsm_repo: :enable, rhsm_subscription: :attach
      },
      'run semanage with execute' => { selinux_login: :manage, selinux_user: :manage },
      'run snap with execute' => { snap_package: :install }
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
      # Those of the dialect, by reason.
      def resources
        @resources ||= RESOURCES.merge(Dialect[:later_resources] ? LATER : {}) { |_, earlier, later| earlier.merge(later) }
                                .transform_values { |words| words.reject { |word, _| Catalogue.lacking.include?(word.to_s) } }
      end

      # The class for a word, or nil if Chef had no such resource either.
      def resource(word)
        reason, actions = resources.find { |_, words| words.key?(word) }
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
