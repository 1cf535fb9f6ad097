# frozen_string_literal: true

class Chef
  class Resource
    # Another name for deploy_revision.
    class DeployBranch < Chef::Resource::DeployRevision; end
  end
end
