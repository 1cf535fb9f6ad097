# frozen_string_literal: true

class Chef
  class Resource
    # A local group.
    class Group < Resource
      NAMES = proc { |given| given.is_a?(String) ? given.split(/\s*,\s*/) : given }

      provided_by :group
      actions :create, :remove, :modify, :manage
      default_action :create

      property :group_name, String, name_property: true
      property :gid, [String, Integer]
      property :members, Array, default: [], coerce: NAMES, doc: 'all of them, unless append is true'
      property :excluded_members, Array, default: [], coerce: NAMES
      property :append, BOOLEAN, default: false
      property :system, BOOLEAN, default: false
      property :non_unique, BOOLEAN, default: false
      alias users members
      property :comment, String, ruby_only: true, doc: 'has no effect, and says so' if Muster::Dialect[:group_comment]

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: comment has no effect, as Linux gives groups none") if Muster::Dialect[:group_comment] && comment
        super
      end
    end
  end
end
