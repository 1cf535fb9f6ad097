# frozen_string_literal: true

class Chef
  class Resource
    # A file rendered from one of a cookbook's templates.
    class Template < Chef::Resource::File
      include Muster::CookbookSource

      # The attributes that are known to hold no `lazy`.
      PLAIN = ObjectSpace::WeakMap.new
      private_constant :PLAIN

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

        values = origin(template).merge(worked_out(variables)).update(node: node)
        { content: Muster::TemplateContext.new(self, values).render_file(template) }
      end

      def origin(template)
        return {} unless Muster::Dialect[:templates_know_their_origin]

        file, line = declared_at
        { cookbook_name: cookbook_name, recipe_name: recipe_name, recipe_line_string: source_line, recipe_path: file, recipe_line: line,
          template_name: source, template_path: template }
      end

      # The value with each `lazy` in it evaluated. What holds none stays the object that the recipe gave.
      def worked_out(value)
        return worked_out(value.call) if value.is_a?(Chef::DelayedEvaluator)
        return value unless holds_lazy?(value)

        value.is_a?(Hash) ? value.merge(value) { |_, item, _| worked_out(item) } : value.map { |item| worked_out(item) }
      end

      def holds_lazy?(value)
        return any_lazy?(value) unless Chef::Node::ImmutableMash === value || Chef::Node::ImmutableArray === value

        # Attributes never change, and many templates may be given the same large ones.
        return false if PLAIN.key?(value)

        any_lazy?(value).tap { |found| PLAIN[value] = value unless found || value.frozen? }
      end

      def any_lazy?(value)
        case value
        when Hash then Muster::Deferred.held(value).each_value.any? { |item| holds_lazy?(item) }
        when Array then value.any? { |item| holds_lazy?(item) }
        else value.is_a?(Chef::DelayedEvaluator)
        end
      end
    end
  end
end
