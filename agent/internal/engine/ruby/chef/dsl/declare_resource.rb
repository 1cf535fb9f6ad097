# frozen_string_literal: true

class Chef
  module DSL
    # Makes, finds and edits resources by type and name. The includer has run_context, cookbook_name and recipe_name.
    module DeclareResource
      # In each of these, the options may name another run_context.
      def build_resource(word, name, options = nil, &block)
        context = context_in(options)
        type = Chef::Resource.resource_for_node(word, context.node)
        name ||= type.properties[:name]&.options&.[](:default)
        raise ArgumentError, "#{word} needs a name" if name.nil?

        resource = type.new(name, context)
        resource.declared_type = word.to_sym
        resource.declared_in(self)
        Muster::Drift.declared(resource)
        resource.evaluate(block_argument(resource), &block) if block
        resource.tap(&:after_created).tap(&:complete_declaration)
      end

      def declare_resource(word, name, options = nil, &block)
        build_resource(word, name, options, &block).tap { |resource| context_in(options).resource_collection.insert(resource) }
      end

      def find_resource!(word, name, options = nil)
        context_in(options).resource_collection.lookup("#{word}[#{Array(name).join(', ')}]")
      end

      # With a block, it declares a resource that is missing.
      def find_resource(word, name, options = nil, &block)
        find_resource!(word, name, options)
      rescue Chef::Exceptions::ResourceNotFound
        declare_resource(word, name, options, &block) if block
      end

      def edit_resource!(word, name, options = nil, &block)
        find_resource!(word, name, options).tap { |resource| resource.evaluate(block_argument(resource), &block) if block }
      end

      def edit_resource(word, name, options = nil, &block)
        find_resource(word, name, options) ? edit_resource!(word, name, options, &block) : declare_resource(word, name, options, &block)
      end

      def delete_resource!(word, name, options = nil)
        context_in(options).resource_collection.delete("#{word}[#{name}]")
      end

      def delete_resource(word, name, options = nil)
        delete_resource!(word, name, options) if find_resource(word, name, options)
      end

      def with_run_context(which)
        before = run_context
        @run_context = { root: Chef.run_context, parent: before.parent_run_context }.fetch(which, which)
        yield
      ensure
        @run_context = before
      end

      private

      # Chef 11 took the place of the declaration where later ones take options.
      def context_in(options)
        (options[:run_context] if options.is_a?(Hash)) || run_context
      end

      # In an action, a block that takes an argument gets the action's resource, which an edited resource does not know.
      def block_argument(resource)
        Chef::Provider === self && Muster::Dialect[:blocks_get_new_resource] ? new_resource : resource
      end
    end
  end
end
