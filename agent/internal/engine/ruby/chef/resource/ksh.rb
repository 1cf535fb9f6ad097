# frozen_string_literal: true

class Chef
  class Resource
    # Code for ksh.
    class Ksh < Chef::Resource::Script
      property :interpreter, String, default: 'ksh'
    end
  end
end
