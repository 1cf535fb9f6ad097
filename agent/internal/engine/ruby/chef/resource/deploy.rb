# frozen_string_literal: true

class Chef
  class Resource
    # An application's releases under deploy_to, and the link `current` to one of them.
    class Deploy < Resource
      include Muster::ForeignProperties

      provided_by :deploy
      actions :deploy, :force_deploy, :rollback
      default_action :deploy

      FOR_ALL_FRAMEWORKS = proc { |given| given.is_a?(String) ? %w[RAILS_ENV RACK_ENV MERB_ENV].product([given]).to_h : given }

      property :deploy_to, String, name_property: true
      property :repo, String
      property :revision, String, default: 'HEAD'
      property :remote, String, default: 'origin'
      property :additional_remotes, Hash, default: {}
      property :repository_cache, String, default: 'cached-copy'
      property :scm_provider, [Class, Symbol, String], default: :git, doc: 'only git'
      property :git_ssh_wrapper, String
      property :enable_submodules, BOOLEAN, default: false
      property :shallow_clone, BOOLEAN, default: false
      property :depth, Integer, default: proc { 5 if shallow_clone }
      property :checkout_branch, String, default: 'deploy'
      foreign_properties 'Subversion', :svn_username, :svn_password, :svn_arguments, :svn_info_args, :svn_force_export
      property :role, String, doc: 'only for callbacks to read'
      property :timeout, Numeric
      property :user, [String, Integer]
      property :group, [String, Integer]
      property :environment, Hash, coerce: FOR_ALL_FRAMEWORKS
      property :keep_releases, Integer, default: 5, coerce: proc { |count| [Integer(count), 1].max }
      property :migrate, BOOLEAN, default: false
      property :migration_command, String
      property :rollback_on_error, BOOLEAN, default: false
      property :purge_before_symlink, Array, default: %w[log tmp/pids public/system]
      property :create_dirs_before_symlink, Array, default: %w[tmp public config]
      property :symlinks, Hash, default: { 'system' => 'public/system', 'pids' => 'tmp/pids', 'log' => 'log' }
      property :symlink_before_migrate, Hash, default: { 'config/database.yml' => 'config/database.yml' }

      %i[before_migrate before_symlink before_restart after_restart restart_command].each do |step|
        property step, [String, Proc]
        declared = properties[step]
        remove_method(step)
        define_method(step) { |value = nil, &block| block || value ? declared.set(self, block || value) : declared.get(self) }
      end

      alias repository repo
      alias branch revision
      alias ssh_wrapper git_ssh_wrapper
      alias restart restart_command

      def shared_path
        "#{deploy_to}/shared"
      end

      def current_path
        "#{deploy_to}/current"
      end

      def destination
        "#{shared_path}/#{repository_cache}"
      end

      def provider_for_action(action)
        provider(usual_provider) unless provider
        super
      end

      private

      def usual_provider
        Chef::Provider::Deploy::Timestamped
      end
    end
  end
end
