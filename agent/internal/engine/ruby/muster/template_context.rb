# frozen_string_literal: true

module Muster
  # What a template is evaluated in: its variables as instance variables, node, and render.
  class TemplateContext
    include Erubis::RubyEvaluator

    # The resource finds partials and supplies helpers.
    def initialize(resource, variables)
      @muster_resource = resource
      @muster_variables = variables
      variables.each { |name, value| instance_variable_set("@#{name}", value) }
      resource.helper_modules.each { |helpers| extend helpers }
    end

    def node
      @node || raise(Chef::Exceptions::ValidationFailed, 'this partial was given its own variables, so add :node => node to them')
    end

    def render(source, options = {})
      path = options[:local] ? source : @muster_resource.locate('templates', options[:source] || source, options[:cookbook])
      TemplateContext.new(@muster_resource, options[:variables] || @muster_variables).render_file(path)
    end

    def inspect
      'the template'
    end
  end
end

# Defined out here, so that a template sees none of the engine's constants.
Muster::TemplateContext.class_eval do
  def render_file(muster_path)
    instance_eval(Muster::ErbCompiler.compile(Muster::Source.read(muster_path)), muster_path, 1)
  end
end
