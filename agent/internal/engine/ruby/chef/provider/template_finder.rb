# frozen_string_literal: true

class Chef
  class Provider
    # Finds templates for a cookbook that renders them itself.
    class TemplateFinder
      def initialize(run_context, cookbook_name, node)
        @cookbooks = run_context.cookbook_collection
        @cookbook_name = cookbook_name
        @node = node
      end

      def find(source, options = {})
        return source if options[:local]

        @cookbooks.fetch(options[:cookbook] || @cookbook_name, "the template #{source}").source_for(@node, 'templates', source)
      end
    end
  end
end
