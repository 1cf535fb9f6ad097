# frozen_string_literal: true

class Chef
  class Resource
    # Code for sh.
    class Sh < Chef::Resource::Script
      property :interpreter, String, default: 'sh'
    end
  end
end
