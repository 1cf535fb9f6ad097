# frozen_string_literal: true

class Chef
  module DSL
    # Declares resources and calls definitions. The includer has run_context, cookbook_name and recipe_name.
    module Recipe
      include Chef::DSL::Universal
      include Chef::DSL::IncludeRecipe
      include Chef::DSL::DeclareResource

      # Chef 12's name for this module with include_recipe and the data queries, which it has here anyway.
      FullDSL = self # rubocop:disable Naming/ConstantName

      def resources(*references)
        run_context.resource_collection.find(*references)
      end

      def resource_collection
        run_context.resource_collection
      end

      def lazy(&block)
        Chef::DelayedEvaluator.new(&block)
      end

      def method_missing(word, *arguments, &block)
        definition = run_context.definitions[word]
        return definition.expand(self, arguments.first, &block) if definition
        return declare_resource(word, arguments.first, &block) if Muster::ResourceType.find(word)
        return super if Chef::Resource === self # one that holds other resources has its own words too

        raise Muster::UnknownWord.error(word, self, arguments.empty? && !block)
      end

      def respond_to_missing?(word, include_private)
        run_context.definitions.key?(word) || !Muster::ResourceType.find(word).nil? || super
      end
    end
  end
end
