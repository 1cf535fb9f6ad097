# frozen_string_literal: true

class Chef
  class Resource
    # Another name for deploy.
    class TimestampedDeploy < Chef::Resource::Deploy; end
  end
end
