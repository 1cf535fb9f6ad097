# frozen_string_literal: true

class Chef
  class Provider
    class Deploy
      # Another name for Revision.
      class Branch < Chef::Provider::Deploy::Revision; end
    end
  end
end
