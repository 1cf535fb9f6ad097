# frozen_string_literal: true

class Chef
  class Resource
    # A file rendered from one of a cookbook's templates.
    class Template < Chef::Resource::File
      include Muster::CookbookSource

      property :source, [String, Array], default: proc { "#{::File.basename(name)}.erb" }, ruby_only: true
      property :cookbook, [String, Symbol], ruby_only: true
      property :local, BOOLEAN, default: false, ruby_only: true, doc: 'source is a path on the host'
      property :variables, Hash, default: {}, ruby_only: true

      def helper(name, &body)
        helpers { define_method(name, &body) }
      end

      def helpers(mixin = nil, &body)
        helper_modules << (mixin || Module.new(&body))
      end

      def helper_modules
        @helper_modules ||= []
      end

      private

      def content_properties(action)
        return {} unless needs_content?(action)

        template = local ? source : locate('templates', source)
        return {} if Chef::Config[:why_run] && !::File.exist?(template) # an earlier resource may have made it

        { content: Muster::TemplateContext.new(self, {}.merge(variables).update(node: node)).render_file(template) }
      end
    end
  end
end
