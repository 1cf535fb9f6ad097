# frozen_string_literal: true

class Chef
  class Resource
    # A domain that SELinux does not confine.
    class SelinuxPermissive < Resource
      actions :add, :delete
      default_action :add

      property :context, String, name_property: true, regex: /\A\w[\w.-]*\z/
    end
  end
end
