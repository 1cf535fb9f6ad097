# frozen_string_literal: true

class Chef
  class Resource
    # Code for python.
    class Python < Chef::Resource::Script
      property :interpreter, String, default: 'python'
    end
  end
end
