# frozen_string_literal: true

class Chef
  class Resource
    # Code for bash.
    class Bash < Chef::Resource::Script
      property :interpreter, String, default: 'bash'
    end
  end
end
