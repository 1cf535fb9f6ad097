# frozen_string_literal: true

class Chef
  module Mixin
    # Renders a template without a template resource.
    module Template
      # Its variable template_finder, if it is given one, finds the partials.
      class TemplateContext < Muster::TemplateContext
        def initialize(variables)
          super(nil, variables)
        end

        def render_template(path)
          render_file(path)
        end

        def render_template_from_string(text)
          render_text(text, '(template)')
        end

        private

        def locate_partial(source, cookbook)
          raise ArgumentError, "to render the partial #{source}, give the template a :template_finder" unless self[:template_finder]

          self[:template_finder].find(source, cookbook: cookbook)
        end

        def context_for_partial(variables)
          TemplateContext.new({ template_finder: self[:template_finder] }.merge(variables))
        end
      end

      # Yields a temporary file that holds the result.
      def render_template(text, context)
        context = TemplateContext.new(context) if context.is_a?(Hash)
        Tempfile.open('muster-template-') do |file|
          file.write(context.render_template_from_string(text))
          file.close
          yield file
        end
      end
    end
  end
end
