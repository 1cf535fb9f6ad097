# frozen_string_literal: true

module Muster
  # Which of the cookbooks' classes serve a word on this host: what `provides` and Chef::Platform.set declare.
  module Provision
    FILTERS = { platform: 'platform', on_platforms: 'platform', on_platform: 'platform', platform_family: 'platform_family', os: 'os',
                platform_version: 'platform_version' }.freeze

    @providers = {}

    class << self
      attr_reader :providers
      attr_accessor :platform_table

      def here?(filters, &test)
        filters.all? { |filter, wanted| !FILTERS.key?(filter) || matches?(Chef.node[FILTERS[filter]].to_s, wanted) } &&
          (test.nil? || test.call(Chef.node))
      end

      def provider_for(resource)
        words = [resource.declared_type, resource.resource_name].compact.map(&:to_sym)
        choices = platform_table ? providers.merge(platform_choices(resource.node)) : providers
        choices.values_at(*words).compact.first
      end

      private

      def platform_choices(node)
        versions = platform_table[node['platform'].to_sym]
        [platform_table[:default][:default], versions[:default], versions[node['platform_version']]].compact.reduce(:merge)
      end

      def matches?(fact, wanted)
        banned, allowed = Array(wanted).map(&:to_s).partition { |name| name.start_with?('!') }
        return false if banned.include?("!#{fact}")

        allowed.empty? || allowed.include?('all') || Chef::DSL::PlatformIntrospection.pick_version(allowed.product([true]).to_h, fact)
      end
    end
  end
end
