# frozen_string_literal: true

module Muster
  # A macro for resources: its body runs as a recipe of the cookbook that calls it.
  class Definition
    # What a file in definitions/ is evaluated in.
    class List
      include Chef::Mixin::FromFile

      def initialize(definitions)
        @definitions = definitions
      end

      def define(name, defaults = {}, &body)
        @definitions[name.to_sym] = Definition.new(defaults, body)
      end
    end

    # What the caller's block is evaluated in. Any method that it calls sets a parameter, to [] if given nothing.
    class Call
      attr_reader :params, :node

      def initialize(params, node)
        @params = params
        @node = node
      end

      def method_missing(name, *values)
        @params[name] = values.size == 1 ? values.first : values
      end

      def respond_to_missing?(*)
        false
      end
    end

    def initialize(defaults, body)
      @defaults = defaults
      @body = body
    end

    def expand(caller_recipe, name, &block)
      call = Call.new(@defaults.dup, caller_recipe.node)
      call.params[:name] = name
      call.instance_eval(&block) if block
      recipe = Chef::Recipe.new(caller_recipe.cookbook_name, caller_recipe.recipe_name, caller_recipe.run_context)
      recipe.params = call.params
      recipe.instance_eval(&@body)
    end
  end
end
