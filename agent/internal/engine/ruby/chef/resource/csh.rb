# frozen_string_literal: true

class Chef
  class Resource
    # Code for csh.
    class Csh < Chef::Resource::Script
      property :interpreter, String, default: 'csh'
    end
  end
end
