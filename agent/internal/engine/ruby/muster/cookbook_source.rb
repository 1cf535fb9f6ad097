# frozen_string_literal: true

module Muster
  # For resources whose content comes from a cookbook.
  module CookbookSource
    def locate(segment, source, from = nil)
      run_context.cookbook_collection.fetch(from || cookbook || cookbook_name, 'it').source_for(node, segment, source)
    end

    private

    # A missing or broken source is no error if nothing would be written.
    def needs_content?(action)
      action != :delete && !(action == :create_if_missing && File.exist?(path))
    end
  end
end
