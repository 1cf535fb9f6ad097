# frozen_string_literal: true

class Chef
  # What recipes share: the node, the cookbooks, and a collection of resources with their notifications.
  class RunContext
    attr_reader :node, :cookbook_collection, :compiler, :parent_run_context, :delayed_actions
    attr_accessor :runner, :resource_collection, :reboot_command

    # A parent makes this the context of a provider's inline resources. Cookbooks that make a context of their own pass
    # an empty hash and the events, and get the run's cookbooks.
    def initialize(node, cookbooks, parent = nil)
      @node = node
      @parent_run_context = (parent if parent.is_a?(RunContext))
      @cookbook_collection = cookbooks.is_a?(Muster::Cookbooks) ? cookbooks : Chef.run_context.cookbook_collection
      @compiler = Chef.run_context&.compiler || Muster::Compiler.new(self)
      initialize_child_state
      node.run_context ||= self
    end

    # Starts an empty collection, with no notifications.
    def initialize_child_state
      outer = parent_run_context&.resource_collection if Muster::Dialect[:inline_resources_see_outer_ones]
      @resource_collection = Chef::ResourceCollection.new(outer)
      @notifications = Hash.new { |timings, timing| timings[timing] = Hash.new { |senders, sender| senders[sender] = [] } }
      forget_delayed_actions
    end

    # A copy that is converged must not take the delayed actions of the original.
    def initialize_copy(_original)
      forget_delayed_actions
    end

    def root_run_context
      Chef.run_context
    end

    def events
      Chef.events
    end

    def create_child
      RunContext.new(node, cookbook_collection, self)
    end

    def include_recipe(*names)
      names.flatten.map { |name| compiler.include_recipe(name, self) }.select { |recipe| recipe }
    end

    def load_recipe(name)
      compiler.include_recipe(name, self)
    end

    def loaded_fully_qualified_recipe?(cookbook, recipe)
      loaded_recipe?("#{cookbook}::#{recipe}")
    end

    def loaded_attributes
      compiler.loaded_attributes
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
      @notifications[notification.timing][sender.is_a?(Chef::Resource) ? sender.declared_key : sender] << notification
    end

    def notifications_from(sender, timing)
      senders = @notifications[timing]
      return [] if senders.empty?

      lists = ([sender.declared_key] | [sender.to_s]).map { |name| senders.fetch(name, nil) }.compact
      lists.size == 1 ? lists.first.dup : lists.flatten(1)
    end

    %i[before immediate delayed].each do |timing|
      define_method("#{timing}_notification_collection") { @notifications[timing] }
      define_method("#{timing}_notifications") { |sender| notifications_from(sender, timing) }
    end

    # Each action of a resource is queued only once.
    def add_delayed_action(notification)
      @queued[[notification.target.object_id, notification.action]] ||= delayed_actions << notification
    end

    # Drops the duplicates among actions that were queued before their targets were declared.
    def requeue_delayed_actions
      @queued.clear
      delayed_actions.slice!(0..-1).each { |notification| add_delayed_action(notification) }
    end

    def unified_mode
      runner.is_a?(Muster::UnifiedRunner)
    end

    def reboot_requested?
      !Chef.run_context.reboot_command.nil?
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

    def forget_delayed_actions
      @runner = nil
      @delayed_actions = []
      @queued = {}
    end

    def source?(cookbook, segment, source)
      !cookbook_collection.fetch(cookbook, source).source_for(node, segment, source).nil?
    rescue Chef::Exceptions::FileNotFound
      false
    end
  end
end
