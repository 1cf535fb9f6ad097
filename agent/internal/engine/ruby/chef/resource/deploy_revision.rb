# frozen_string_literal: true

class Chef
  class Resource
    # A deploy whose releases are named after their commits.
    class DeployRevision < Chef::Resource::Deploy
      private

      def usual_provider
        Chef::Provider::Deploy::Revision
      end
    end
  end
end
