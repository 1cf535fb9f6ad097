# frozen_string_literal: true

class Chef
  class Resource
    # A place for chef-shell to stop at. As in Chef, a run passes it by.
    class Breakpoint < Resource
      provided_by :noop
      actions :break
      default_action :break
    end
  end
end
