# frozen_string_literal: true

module Muster
  # The helpers of the gem chef-utils, under its names. Only a dialect that had the gem installs it as ::ChefUtils.
  module ChefUtils
    include Helpers::Platform
    include Helpers::Hosting
    include Helpers::System
    extend self # rubocop:disable Style/ModuleFunction

    # Cookbooks include these one by one. Here several are one module.
    module DSL
      {
        Platform: %i[Platform PlatformFamily PlatformVersion OS Architecture Windows], Hosting: %i[Cloud Virtualization],
        System: %i[Introspection Which DefaultPaths PathSanity TrainHelpers], Service: %i[Service]
      }.each { |own, names| names.each { |name| const_set(name, Helpers.const_get(own, false)) } }
    end

    class << self
      def install
        Object.const_set(:ChefUtils, self)
        Chef.const_set(:VERSION, Chef::VersionString.new(Chef.send(:remove_const, :VERSION)).freeze)
      end

      def const_missing(name)
        case name
        when :Dist then Helpers::Dist
        when :VersionString then Chef::VersionString
        when :Mash then ::Mash
        when :VERSION then Chef::VERSION
        else super
        end
      end

      def platform?(*names)
        names.flatten.map(&:to_s).include?(Chef.node['platform'])
      end

      def platform_family?(*names)
        names.flatten.map(&:to_s).include?(Chef.node['platform_family'])
      end
    end
  end
end
