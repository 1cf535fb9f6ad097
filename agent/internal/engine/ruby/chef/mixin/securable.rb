# frozen_string_literal: true

class Chef
  module Mixin
    # Gives a cookbook's resource an owner, a group and a mode.
    module Securable
      def self.included(resource)
        resource.include(Muster::FileAccess)
      end
    end
  end
end
