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

      def provider_properties(action)
        values = super
        return values unless action == :create && Muster::Dialect[:directory_skips_unknown_owner] && !Chef::Config[:why_run]

        values.reject { |property, value| unknown_account?(property, value) }
      end

      private

      def unknown_account?(property, value)
        lookup = { owner: :getpwnam, group: :getgrnam }[property]
        Etc.public_send(lookup, value) if lookup && value.is_a?(String) && !value.match?(/\A\d+\z/)
        false
      rescue ArgumentError
        Chef::Log.warn("#{display_name}: its #{property} #{value} is not on this host, so as in Chef 11 none is set")
        true
      end
    end
  end
end
