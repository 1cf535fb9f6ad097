# frozen_string_literal: true

class Chef
  module DSL
    # Declares resources and calls definitions. The includer has run_context, cookbook_name and recipe_name.
    module Recipe
      include Chef::DSL::PlatformIntrospection
      include Chef::DSL::DataQuery

      def include_recipe(*names)
        run_context.include_recipe(names.flatten.map { |name| name.to_s.sub(/\A(?=::)/, cookbook_name.to_s) })
      end

      def resources(*references)
        run_context.resource_collection.find(*references)
      end

      def method_missing(word, *arguments, &block)
        definition = run_context.definitions[word]
        return definition.expand(self, arguments.first, &block) if definition

        type = Muster::ResourceType.find(word)
        return declare_from_type(type, arguments.first, &block) if type

        raise Chef::Exceptions::NoSuchResourceType,
              "#{word} is not a resource that Muster supports, nor a definition, method or variable of these cookbooks"
      end

      def respond_to_missing?(word, _include_private)
        run_context.definitions.key?(word) || !Muster::ResourceType.find(word).nil?
      end

      private

      def declare_from_type(type, name, &block)
        raise ArgumentError, "#{type.resource_name} needs a name" if name.nil?

        resource = type.new(name, run_context)
        resource.declared_in(self)
        resource.evaluate(&block) if block
        run_context.resource_collection.insert(resource)
        resource
      end
    end
  end
end
