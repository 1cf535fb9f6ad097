# frozen_string_literal: true

class Chef
  class Provider
    # The base of package providers that are written in Ruby. A subclass sets current_resource with its version,
    # and defines candidate_version, install_package and remove_package.
    class Package < Provider
      extend Muster::PatchWatch::Base

      # Names for the provider in Go, each with its package manager.
      %w[apt dpkg yum dnf rpm].each do |name|
        choice = const_set(name.capitalize, Class.new(HostPackage) { self.go_name = HostPackage.go_name })
        choice.define_singleton_method(:manager) { name }
      end

      attr_accessor :candidate_version

      def whyrun_supported?
        true
      end

      def action_install
        return if installed_version && (new_resource.version.nil? || new_resource.version == installed_version)

        version = new_resource.version || candidate_version
        raise Chef::Exceptions::Package, "there is no version of #{new_resource.package_name} to install" unless version

        converge_by("install #{new_resource.package_name} #{version}") { install_package(new_resource.package_name, version) }
      end

      def action_upgrade
        version = candidate_version
        return if version.nil? || version == installed_version

        converge_by("change #{new_resource.package_name} from #{installed_version || 'absent'} to #{version}") do
          upgrade_package(new_resource.package_name, version)
        end
      end

      %w[remove purge].each do |verb|
        define_method("action_#{verb}") do
          next unless installed_version && [nil, installed_version].include?(new_resource.version)

          converge_by("#{verb} #{new_resource.package_name} #{installed_version}") do
            send("#{verb}_package", new_resource.package_name, new_resource.version)
          end
        end
      end

      def upgrade_package(name, version)
        install_package(name, version)
      end

      def purge_package(name, version)
        remove_package(name, version)
      end

      def expand_options(options)
        options ? " #{options}" : ''
      end

      private

      def installed_version
        current_resource&.version
      end
    end
  end
end
