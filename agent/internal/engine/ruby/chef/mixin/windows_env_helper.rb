# frozen_string_literal: true

class Chef
  module Mixin
    # Cookbooks that also serve Windows include this as they load.
    module WindowsEnvHelper
      Muster::Unsupported.define_methods(self, %i[broadcast_env_change expand_path], Muster::Unsupported::WINDOWS)
    end
  end
end
