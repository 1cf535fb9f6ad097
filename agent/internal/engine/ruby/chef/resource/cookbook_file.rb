# frozen_string_literal: true

class Chef
  class Resource
    # A copy of one of a cookbook's files.
    class CookbookFile < Chef::Resource::File
      include Muster::CookbookSource

      property :source, [String, Array], default: proc { ::File.basename(name) }, ruby_only: true
      property :cookbook, [String, Symbol], ruby_only: true

      private

      def content_properties(action)
        needs_content?(action) ? { copy_from: locate('files', source) } : {}
      end
    end
  end
end
