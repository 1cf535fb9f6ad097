# frozen_string_literal: true

class Chef
  class Resource
    # Code for perl.
    class Perl < Chef::Resource::Script
      property :interpreter, String, default: 'perl'
    end
  end
end
