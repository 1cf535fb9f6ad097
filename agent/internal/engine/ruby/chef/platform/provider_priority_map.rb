# frozen_string_literal: true

class Chef
  class Platform
    # Lets a cookbook say which provider it prefers, where several would serve a resource.
    class ProviderPriorityMap
      def self.instance
        @instance ||= new
      end

      def priority(word, providers, filters = {}, &test)
        Muster::Provision.priorities.set(word, Array(providers), filters, &test)
      end
      alias set_priority_array priority
    end
  end
end
