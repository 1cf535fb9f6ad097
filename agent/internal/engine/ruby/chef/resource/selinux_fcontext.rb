# frozen_string_literal: true

class Chef
  class Resource
    # The SELinux type of the files that match a pattern.
    class SelinuxFcontext < Resource
      actions :manage, :addormodify, :add, :modify, :delete
      default_action :manage

      property :file_spec, String, name_property: true, regex: %r{\A/\S*\z}
      property :secontext, String, regex: /\A\w[\w.-]*\z/
      property :file_type, String, default: 'a', equal_to: %w[a f d c b s l p]
    end
  end
end
