# frozen_string_literal: true

class Chef
  class Resource
    # A hint for the cookbooks' Ohai plugins.
    class OhaiHint < Resource
      actions :create, :delete
      default_action :create

      property :hint_name, String, name_property: true, regex: %r{\A[^/]+\z}
      property :content, Hash
      property :compile_time, BOOLEAN, default: true
    end
  end
end
