# frozen_string_literal: true

class Chef
  class Resource
    # The packages that compile C.
    class BuildEssential < Resource
      actions :install, :upgrade
      default_action :install

      property :name, String, default: ''
      property :raise_if_unsupported, BOOLEAN, default: false, doc: 'fail, and not only warn, on an unknown platform'
    end
  end
end
