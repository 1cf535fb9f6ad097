# frozen_string_literal: true

module Muster
  # Which of the cookbooks' providers serves a resource on this host: what `provides` and Chef::Platform.set declare.
  module Provision
    @handlers = @priorities = nil

    class << self
      attr_accessor :platform_table

      def handlers
        @handlers ||= Chef::NodeMap.new
      end

      # Lists of providers, in the order in which they are preferred where several would do.
      def priorities
        @priorities ||= Chef::NodeMap.new
      end

      def provider_for(resource, action)
        return unless @handlers || platform_table

        [resource.declared_type, resource.resource_name].compact.map(&:to_sym).uniq.each do |word|
          found = (platform_choices(resource.node)[word] if platform_table) || best_handler(resource, word, action)
          return found if found
        end
        nil
      end

      private

      def best_handler(resource, word, action)
        willing = handlers.list(resource.node, word).select { |provider| provider.provides?(resource.node, resource) }
        willing = (priorities.list(resource.node, word).flatten & willing) | willing
        willing.find { |provider| provider.supports?(resource, action) } || willing.first
      end

      def platform_choices(node)
        versions = platform_table[node['platform'].to_sym]
        [platform_table[:default][:default], versions[:default], versions[node['platform_version']]].compact.reduce(:merge)
      end
    end
  end
end
