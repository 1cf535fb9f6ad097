# frozen_string_literal: true

class Chef
  # What a recipe, or the body of a definition, is evaluated in.
  class Recipe
    include Chef::Mixin::FromFile
    include Chef::DSL::Recipe

    attr_accessor :cookbook_name, :recipe_name, :run_context, :params

    def initialize(cookbook_name, recipe_name, run_context)
      @cookbook_name = cookbook_name
      @recipe_name = recipe_name
      @run_context = run_context
      @params = {}
    end

    def node
      run_context.node
    end

    def tag(*names)
      node.tag(*names)
    end

    def tagged?(*names)
      node.tags.include_all?(names.flatten.map(&:to_s))
    end

    def untag(*names)
      names.flatten.each { |name| node.tags.delete(name.to_s) }
    end

    def inspect
      "the recipe #{cookbook_name}::#{recipe_name}"
    end
  end
end
