# frozen_string_literal: true

class Chef
  # What recipes share: the node, the cookbooks, and a collection of resources with their notifications.
  class RunContext
    attr_reader :node, :cookbook_collection, :resource_collection, :compiler
    attr_accessor :runner

    # A parent makes this the context of a provider's inline resources.
    def initialize(node, cookbooks, parent = nil)
      @node = node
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
      (@notifications[sender.to_s] ||= []) << notification
    end

    def notifications_from(sender)
      @notifications.fetch(sender.to_s, [])
    end

    def inspect
      'the run context'
    end
  end
end
