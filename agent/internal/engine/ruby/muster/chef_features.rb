# frozen_string_literal: true

module Muster
  # Answers a `require` under chef/ or ohai/ for which the engine has no file.
  module ChefFeatures
    # Chef's files whose constants are named otherwise, and the engine's files that define those.
    ALIASES = {
      'chef/chef_class' => 'chef', 'chef/constants' => 'chef', 'chef/mash' => 'mash', 'chef/version_class' => 'chef/version',
      'chef/platform/query_helpers' => 'chef/platform', 'chef/platform/provider_mapping' => 'chef/platform',
      'chef/dsl/reboot_pending' => 'chef/dsl/platform_introspection', 'mixlib/shellout/exceptions' => 'mixlib/shellout',
      'ohai/mash' => 'mash'
    }.freeze
    # A copy of these on the host would load over the engine.
    OWN_GEMS = %w[chef chef-config ohai mixlib-shellout].freeze

    class << self
      # False means that the file is a cookbook's or another gem's, as chef/sugar is, and Ruby should load it.
      def provided?(feature)
        return Dialect[:chef_utils] if feature.start_with?('chef-utils')
        return false if on_load_path?(feature)
        return true if constant?(ALIASES.fetch(feature, feature))
        return false if in_gem?(feature)

        raise LoadError, "Muster does not provide #{feature}, and no installed gem has it"
      end

      private

      def on_load_path?(feature)
        $LOAD_PATH.any? { |folder| File.file?("#{folder}/#{feature}.rb") && !File.file?("#{folder}/chef/client.rb") }
      end

      def constant?(feature)
        !Loader.constant(feature).nil?
      rescue NameError
        false
      end

      def in_gem?(feature)
        Gem::Specification.reset # chef_gem may have installed it in this run
        gem = Gem::Specification.find_by_path(feature)
        gem && !OWN_GEMS.include?(gem.name)
      end
    end
  end
end
