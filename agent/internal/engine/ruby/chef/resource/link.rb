# frozen_string_literal: true

class Chef
  class Resource
    # A symbolic or hard link.
    class Link < Resource
      include Muster::FileAccess

      provided_by :link
      actions :create, :delete
      default_action :create

      property :target_file, String, name_property: true, doc: 'the path of the link itself'
      property :to, String
      property :link_type, Symbol, default: :symbolic, equal_to: %i[symbolic hard], coerce: proc { |type| type.to_sym }

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: mode has no effect, as Linux gives links none") if mode
        super
      end
    end
  end
end
