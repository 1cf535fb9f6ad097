# frozen_string_literal: true

class Chef
  module DSL
    # Makes, finds and edits resources by type and name. The includer has run_context, cookbook_name and recipe_name.
    module DeclareResource
      def build_resource(word, name, _created_at = nil, &block)
        type = Muster::ResourceType.find(word.to_sym)
        raise Chef::Exceptions::NoSuchResourceType, "#{word} is not a resource that Muster supports" unless type

        name ||= type.properties[:name]&.options&.[](:default)
        raise ArgumentError, "#{word} needs a name" if name.nil?

        resource = type.new(name, run_context)
        resource.declared_type = word.to_sym
        resource.declared_in(self)
        resource.evaluate(&block) if block
        resource
      end

      def declare_resource(word, name, _created_at = nil, &block)
        resource = build_resource(word, name, &block)
        run_context.resource_collection.insert(resource)
        resource.after_created
        resource
      end

      def find_resource!(word, name)
        run_context.resource_collection.lookup("#{word}[#{name}]")
      end

      # With a block, it declares a resource that is missing.
      def find_resource(word, name, &block)
        find_resource!(word, name)
      rescue Chef::Exceptions::ResourceNotFound
        declare_resource(word, name, &block) if block
      end

      def edit_resource!(word, name, &block)
        find_resource!(word, name).tap { |resource| resource.evaluate(&block) if block }
      end

      def edit_resource(word, name, &block)
        find_resource(word, name) ? edit_resource!(word, name, &block) : declare_resource(word, name, &block)
      end

      def with_run_context(which)
        before = run_context
        @run_context = { root: Chef.run_context, parent: before.parent_run_context }.fetch(which, which)
        yield
      ensure
        @run_context = before
      end
    end
  end
end
