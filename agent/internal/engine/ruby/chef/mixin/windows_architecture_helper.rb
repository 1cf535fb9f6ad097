# frozen_string_literal: true

class Chef
  module Mixin
    # Cookbooks that also serve Windows include this as they load.
    module WindowsArchitectureHelper
      names = %i[node_windows_architecture wow64_architecture_override_required? with_os_architecture
                 node_supports_windows_architecture? disable_wow64_file_redirection restore_wow64_file_redirection]
      Muster::Unsupported.define_methods(self, names, Muster::Unsupported::WINDOWS)
    end
  end
end
