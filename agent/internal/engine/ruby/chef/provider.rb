# frozen_string_literal: true

class Chef
  # The base of providers. One written in Ruby defines action_NAME, and makes its changes in converge_by.
  class Provider
    include Chef::DSL::Recipe
    include Muster::Comparison
    extend Muster::ProviderActions
    extend Muster::Partials if Muster::Dialect[:partials]

    # The base of the providers that live in Go, to which it hands each action.
    class Native < Provider
      class << self
        attr_accessor :go_name

        def inherited(subclass)
          super
          subclass.go_name = go_name
        end
      end
      extend Muster::PatchWatch

      # A cookbook's subclass may define an action, and reach Go's with super.
      def run_action(action = @action)
        self.class.check_subclass(action)
        return super if self.class.method_defined?("action_#{action}")

        load_current_resource
        converge_in_go(action)
      end

      def method_missing(word, *)
        word.to_s.start_with?('action_') ? converge_in_go(word.to_s.sub('action_', '').to_sym) : super
      end

      def respond_to_missing?(word, include_private)
        word.to_s.start_with?('action_') || super
      end

      private

      def converge_in_go(action)
        @reported = true
        request = reported_action(action).update(provider: self.class.go_name, sensitive: new_resource.sensitive,
                                                 rehearsal: Muster::Commands.rehearsing?, cause: Muster::Drift.cause,
                                                 properties: new_resource.provider_properties(action))
        verdict = Muster::Commands.call('converge', request)&.to_sym || (:always if new_resource.updated_by_every_action?)
        Muster::Drift.note(verdict)
        new_resource.updated_by_last_action(true) if verdict
      end
    end

    Muster::Run.providers.each do |name|
      const_set(Muster::Loader.camelize(name), Class.new(Native) { self.go_name = name })
    end

    HostPackage.send(:define_method, :each_package) { |&block| Muster::PackageVersions.each(new_resource, &block) }

    def self.named(word)
      name = Muster::Loader.camelize(word)
      return Provider.const_get(name, false) if Provider.const_defined?(name, false)

      raise Chef::Exceptions::ProviderNotFound, "there is no provider #{word}"
    end

    def self.provides(word, filters = {}, &test)
      Muster::Provision.handlers.set(word, self, filters, &test)
    end

    # A provider overrides these two to turn down a resource that it provides, or one of its actions.
    def self.provides?(_node, _resource)
      true
    end

    def self.supports?(_resource, _action)
      true
    end

    attr_accessor :new_resource, :current_resource, :after_resource, :run_context, :action

    def initialize(new_resource, run_context)
      @new_resource = new_resource
      @run_context = run_context
      @changes = []
      @reported = false
    end

    def node
      run_context.node
    end

    def cookbook_name
      new_resource.cookbook_name
    end

    def recipe_name
      new_resource.recipe_name
    end

    def events
      run_context.events
    end

    def load_current_resource; end

    def load_after_resource; end

    def define_resource_requirements; end

    def requirements
      @requirements ||= Muster::Requirements.new
    end

    def action_nothing; end

    def whyrun_supported?
      false
    end

    def whyrun_mode?
      Chef::Config[:why_run]
    end

    # Whether the action is taken whatever the host's state, and so is no sign of drift.
    def acts_on_every_run?
      false
    end

    def run_action(action = @action)
      started = Time.now
      @action = action
      verdict = Muster::Drift.judge { converge_in_ruby(action) }
      return if @reported || Muster::Commands.rehearsing? || !new_resource.updated_by_last_action?

      Muster::Host.call('record', reported_action(action).update(seconds: Time.now - started, always: verdict == :always))
    end

    def converge_by(description)
      @changes << Array(description).join('; ')
      Muster::Drift.assume(:drift)
      Muster::Drift.note(Muster::Drift.cause)
      Muster::Commands.call('announce', reported_action(action)) unless Muster::Commands.rehearsing?
      yield unless whyrun_mode?
    end

    def inspect
      "the provider of #{new_resource.display_name}"
    end

    private

    def converge_in_ruby(action)
      blind = whyrun_mode? && !whyrun_supported?
      Muster::Drift.assume(:always) if blind || acts_on_every_run?
      if blind
        converge_by("take the action #{action}, whose provider cannot say what it would change")
      else
        examine_and_act(action)
      end
      new_resource.updated_by_last_action(true) unless @changes.empty?
      return if Muster::Drift.verdict || !new_resource.updated_by_last_action?

      # Many providers call every action an update. One that supports why-runs would have named a real change.
      Muster::Drift.note(Muster::Drift.cause || (whyrun_supported? ? :always : :drift))
    end

    def examine_and_act(action)
      new_resource.check_required_properties(action) if Muster::Dialect[:required_checked_first]
      load_current_resource
      define_resource_requirements
      requirements.check(action)
      take_action(action)
      load_after_resource if Muster::Dialect[:state_loaded_after_action]
    end

    # Converges the resources that the block declares within this action, which is updated if any of them is.
    def compile_and_converge_action(&block)
      outer = run_context
      inner = @run_context = outer.create_child
      runner = (new_resource.class.unified_mode ? Muster::UnifiedRunner : Chef::Runner).new(inner)
      instance_eval(&block).tap { runner.converge }
    ensure
      new_resource.updated_by_last_action(true) if inner&.resource_collection&.any?(&:updated)
      @run_context = outer
    end

    def take_action(action)
      return send("action_#{action}") if respond_to?("action_#{action}", true)

      raise Chef::Exceptions::UnsupportedAction, "#{inspect} has no action #{action}"
    end

    # Converges the resources that the block declares, at once.
    def recipe_eval(&block)
      outer = run_context
      Muster::Drift.judge(Muster::Drift.cause || (:always if whyrun_mode?)) do # a why-run never looks into the block
        converge_by('evaluate a block of resources') do
          @run_context = outer.create_child
          instance_eval(&block)
          Chef::Runner.new(run_context).converge
        end
      end
    ensure
      @run_context = outer
    end

    # The action, as protocol.ChangedResource has it.
    def reported_action(action)
      file, line = new_resource.declared_at
      { resource: new_resource.display_name, action: action, changes: @changes, file: file && Muster::Source.relative(file), line: line }
    end
  end
end
