# frozen_string_literal: true

class Chef
  module Mixin
    # Cookbooks that also serve Windows include this as they load.
    module PowershellOut
      Muster::Unsupported.define_methods(self, %i[powershell_out powershell_out!], Muster::Unsupported::WINDOWS)
    end
  end
end
