# frozen_string_literal: true

class Chef
  # What recipes share: the node, the cookbooks, and a collection of resources with their notifications.
  class RunContext
    attr_reader :node, :cookbook_collection, :compiler, :parent_run_context
    attr_accessor :runner, :resource_collection, :reboot_command

    # A parent makes this the context of a provider's inline resources.
    def initialize(node, cookbooks, parent = nil)
      @node = node
      @parent_run_context = parent
      @cookbook_collection = cookbooks
      outer = parent.resource_collection if parent && Muster::Dialect[:inline_resources_see_outer_ones]
      @resource_collection = Chef::ResourceCollection.new(outer)
      @compiler = parent ? parent.compiler : Muster::Compiler.new(self)
      @notifications = {}
      node.run_context = self unless parent
    end

    def create_child
      RunContext.new(node, cookbook_collection, self)
    end

    def include_recipe(*names)
      names.flatten.map { |name| compiler.include_recipe(name, self) }.select { |recipe| recipe }
    end

    def loaded_recipes
      compiler.loaded_recipes
    end

    def loaded_recipe?(name)
      compiler.loaded_recipe?(name)
    end

    def definitions
      compiler.definitions
    end

    # Notifications go by the sender's name, so that resources of one name share them, as in Chef.
    def add_notification(sender, notification)
      (@notifications[sender.is_a?(Chef::Resource) ? sender.declared_key : sender] ||= []) << notification
    end

    def notifications_from(sender)
      @notifications.values_at(*[sender.declared_key] | [sender.to_s]).compact.flatten
    end

    def has_template_in_cookbook?(cookbook, source) # rubocop:disable Naming/PredicateName
      source?(cookbook, 'templates', source)
    end

    def has_cookbook_file_in_cookbook?(cookbook, source) # rubocop:disable Naming/PredicateName
      source?(cookbook, 'files', source)
    end

    def inspect
      'the run context'
    end

    private

    def source?(cookbook, segment, source)
      !cookbook_collection.fetch(cookbook, source).source_for(node, segment, source).nil?
    rescue Chef::Exceptions::FileNotFound
      false
    end
  end
end
