# frozen_string_literal: true

module Muster
  # What a template is evaluated in: its variables as instance variables, node, and render.
  class TemplateContext
    include Erubis::RubyEvaluator
    include(Helpers::Platform, Helpers::Hosting, Helpers::System, Chef::DSL::RenderHelpers) if Dialect[:chef_utils]

    # Where the template comes from. Each is a variable too.
    ORIGIN = %i[cookbook_name recipe_name recipe_line_string recipe_path recipe_line template_name template_path].freeze

    # The resource finds partials and supplies helpers.
    def initialize(resource, variables)
      @muster_resource = resource
      @muster_variables = {}
      variables.each { |name, value| self[name] = value }
      resource&.helper_modules&.each { |helpers| extend helpers }
    end

    def [](name)
      instance_variable_get("@#{name}")
    end

    def []=(name, value)
      instance_variable_set("@#{name}", @muster_variables[name] = value)
    end

    ORIGIN.each { |name| define_method(name) { self[name] } } if Dialect[:templates_know_their_origin]

    def node
      @node || raise(Chef::Exceptions::ValidationFailed, 'this partial was given its own variables, so add :node => node to them')
    end

    def render(source, options = {})
      path = options[:local] ? source : locate_partial(options[:source] || source, options[:cookbook])
      context_for_partial(options[:variables] || @muster_variables).render_file(path)
    end

    def inspect
      'the template'
    end

    private

    def locate_partial(source, cookbook)
      @muster_resource.locate('templates', source, cookbook)
    end

    def context_for_partial(variables)
      TemplateContext.new(@muster_resource, variables)
    end
  end
end

# Defined out here, so that a template sees none of the engine's constants.
Muster::TemplateContext.class_eval do
  def render_file(muster_path)
    render_text(Muster::Source.read(muster_path), muster_path)
  end

  def render_text(muster_text, muster_path)
    instance_eval(Muster::ErbCompiler.compile(muster_text), muster_path, 1)
  end
end
