# frozen_string_literal: true

class Chef
  module DSL
    # Chooses by platform. The includer has node.
    module PlatformIntrospection
      CONSTRAINT = /\A\s*(?:[<>]=?|~>|=)\s*\d/.freeze

      # The value whose key is the name, or a list that holds it.
      def self.pick(choices, name)
        _, value = choices.find { |names, _| Array(names).map(&:to_s).include?(name.to_s) }
        value
      end

      def self.pick_version(choices, version)
        exact = pick(choices, version)
        return exact unless exact.nil? && Muster::Dialect[:platform_version_constraints]

        number = version.to_s[/\A\d+(\.\d+)*/] || '0'
        _, value = choices.find do |key, _|
          CONSTRAINT.match?(key.to_s) && Gem::Requirement.new(key.to_s).satisfied_by?(Gem::Version.new(number))
        end
        value
      end

      def platform?(*names)
        names.flatten.map(&:to_s).include?(node['platform'])
      end

      def platform_family?(*names)
        names.flatten.map(&:to_s).include?(node['platform_family'])
      end

      def reboot_pending?
        node.run_context.reboot_requested? || (platform?('ubuntu') && ::File.exist?('/var/run/reboot-required'))
      end

      def docker?(host = node)
        host.read('virtualization', 'systems', 'docker') == 'guest'
      end

      def value_for_platform(choices)
        versions = PlatformIntrospection.pick(choices, node['platform']) || {}
        [PlatformIntrospection.pick_version(versions, node['platform_version']),
         PlatformIntrospection.pick(versions, 'default'), PlatformIntrospection.pick(choices, 'default')].compact.first
      end

      def value_for_platform_family(choices)
        [node['platform_family'], 'default'].map { |name| PlatformIntrospection.pick(choices, name) }.compact.first
      end
    end
  end
end
