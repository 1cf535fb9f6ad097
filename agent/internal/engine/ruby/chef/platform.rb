# frozen_string_literal: true

class Chef
  # Chef 11's way of choosing providers. Muster's own look at the host, so the table holds only what cookbooks add.
  class Platform
    class << self
      # Platform, then :default or a version, then resource.
      def platforms
        @platforms ||= Hash.new { |table, platform| table[platform] = { default: {} } }
      end

      def set(choice)
        versions = platforms[(choice[:platform] || :default).to_sym]
        (versions[choice[:version] || :default] ||= {})[choice.fetch(:resource).to_sym] = choice.fetch(:provider)
        Muster::Provision.platform_table = platforms
      end

      def find_provider_for_node(_node, resource)
        resource = Muster::ResourceType.find(resource.to_sym).new('any') unless resource.is_a?(Chef::Resource)
        resource.provider_class
      end

      def provider_for_resource(resource, action = :nothing)
        resource.provider_for_action(action)
      end

      def find_platform_and_version(node)
        [node['platform'], node['platform_version']]
      end

      def windows?
        false
      end
    end
  end
end
