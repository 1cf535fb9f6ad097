# frozen_string_literal: true

class Chef
  # What all resources share. In this class and its subclasses File is the resource, and ::File is Ruby's.
  class Resource
    extend Muster::ResourceType
    extend Muster::CustomResource
    extend Muster::UnifiedResource if Muster::Dialect[:unified_mode]
    include Muster::Converging
    include Muster::Guarding
    include Muster::ResourceState
    include Muster::Notifying
    include Chef::Mixin::Properties
    include Chef::DSL::Universal
    include Chef::DSL::DeclareResource if Muster::Dialect[:resources_declare_others]

    BOOLEAN = [true, false].freeze

    property :ignore_failure, BOOLEAN, default: false, ruby_only: true
    property :retries, Integer, default: 0, ruby_only: true
    property :retry_delay, Numeric, default: 2, ruby_only: true
    property :sensitive, BOOLEAN, default: false, ruby_only: true
    property :provider, [Class, String, Symbol], ruby_only: true
    property :guard_interpreter, Symbol, default: :default, ruby_only: true, doc: 'the script resource that runs string guards'
    if Muster::Dialect[:newer_common_properties]
      property :ignore_failure, [true, false, :quiet, 'quiet'], default: false, ruby_only: true
      property :compile_time, BOOLEAN, default: false, ruby_only: true, doc: 'act when declared, and not again'
      property :umask, [String, Integer], ruby_only: true, doc: 'the umask while the resource acts'
    end
    alias epic_fail ignore_failure

    attr_reader :declared_at, :resource_name
    attr_accessor :run_context, :allowed_actions, :cookbook_name, :recipe_name, :params, :declared_type, :enclosing_provider

    def initialize(name, run_context = nil)
      @name = name.is_a?(Array) ? name.join(', ') : name.to_s
      @run_context = run_context || Chef.run_context
      @resource_name = self.class.resource_name
      @allowed_actions = self.class.allowed_actions.dup
      @action = self.class.default_action
      @guards = { only_if: [], not_if: [] }
      @declared_at = Muster::Source.caller_place
      @updated = @updated_by_last_action = false
      @enclosing_provider = @declared_type = nil
    end

    # Takes on its recipe's names, and the properties of an earlier resource of the same type and name.
    def declared_in(recipe)
      @cookbook_name = recipe.cookbook_name
      @recipe_name = recipe.recipe_name
      @enclosing_provider = recipe if Chef::Provider === recipe
      @params = recipe.params if !@enclosing_provider && recipe.respond_to?(:params)
      clone_namesake if Muster::Dialect[:resource_cloning] && Chef::Config[:resource_cloning]
      sensitive(true) if @enclosing_provider&.new_resource&.sensitive
    end

    # Called once the recipe's block has been evaluated.
    def after_created; end

    def evaluate(argument = self, &block)
      instance_exec(argument, &block)
    rescue StandardError => e
      raise Muster::Failure.blame(e, self)
    end

    def name(value = nil)
      value ? @name = value.to_s : @name
    end

    def node
      run_context.node
    end

    def action(value = nil)
      value ? @action = Array(value).flatten.map { |action| validate_action(action) } : @action
    end
    alias action= action

    def resources(*references)
      run_context.resource_collection.find(*references)
    end

    def source_line
      declared_at&.join(':')
    end

    def source_line=(text)
      place = Muster::Failure::PLACE.match(text.to_s.scrub)
      @declared_at = place && [place[1], place[2].to_i]
    end

    def defined_at
      "#{cookbook_name}::#{recipe_name} line #{declared_at&.last}"
    end

    def cookbook_version
      run_context.cookbook_collection[cookbook_name]
    end

    def to_s
      "#{resource_name}[#{name}]"
    end

    # The name as the recipe wrote it: package[a] may print as apt_package[a].
    def declared_key
      declared_type ? "#{declared_type}[#{name}]" : to_s
    end

    # The name for logs and reports.
    def display_name
      to_s
    end

    def inspect
      display_name
    end

    def method_missing(word, *arguments, &block)
      return @enclosing_provider.send(word, *arguments, &block) if respond_to_missing?(word, true)

      raise NoMethodError, "#{word} is not a property of #{resource_name} that Muster supports, nor a method or variable; " \
                           "the properties are #{self.class.properties.keys.sort.join(', ')}"
    end
    ruby2_keywords :method_missing if respond_to?(:ruby2_keywords, true)

    def respond_to_missing?(word, _include_private)
      !@enclosing_provider.nil? && @enclosing_provider.singleton_class.method_defined?(word)
    end

    private

    def clone_namesake
      earlier = run_context.resource_collection.latest(declared_key)
      load_from(earlier) if earlier.instance_of?(self.class)
    end

    def validate_action(action)
      return action.to_sym if action.to_sym == :nothing || allowed_actions.flatten.include?(action.to_sym)

      raise Chef::Exceptions::ValidationFailed, "#{resource_name} has no action #{action}; it has #{allowed_actions.join(', ')}"
    end
  end
end
