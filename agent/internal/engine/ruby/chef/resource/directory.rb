# frozen_string_literal: true

class Chef
  class Resource
    # A folder.
    class Directory < Resource
      include Muster::FileAccess

      provided_by :directory
      actions :create, :delete
      default_action :create

      property :path, String, name_property: true
      property :recursive, BOOLEAN, default: false, doc: 'create missing parents, or delete all that is inside'
    end
  end
end
