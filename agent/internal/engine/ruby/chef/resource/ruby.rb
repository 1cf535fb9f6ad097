# frozen_string_literal: true

class Chef
  class Resource
    # Code for ruby.
    class Ruby < Chef::Resource::Script
      property :interpreter, String, default: 'ruby'
    end
  end
end
