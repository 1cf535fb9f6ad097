# frozen_string_literal: true

module Muster
  # Gives the facts from Go the shape that the dialect's Ohai gave them.
  module Facts
    class << self
      # Takes the facts that every run gathers.
      def adapt(facts)
        facts = facts.merge('platform_family' => facts['platform']) if Dialect[:own_platform_families].include?(facts['platform'])
        return facts unless Dialect[:chef_utils] && facts['platform_version']

        facts.merge('platform_version' => Chef::VersionString.new(facts['platform_version']))
      end

      def gather(name)
        Host.call('fact', Dialect[:fact_sources].fetch(name, name))
      end
    end
  end
end
