# frozen_string_literal: true

class Chef
  # The base of providers. One written in Ruby defines action_NAME, and makes its changes in converge_by.
  class Provider
    include Chef::DSL::Recipe

    # The base of the providers that live in Go, to which it hands each action.
    class Native < Provider
      class << self
        attr_accessor :go_name

        def method_added(name)
          refuse("redefine #{name} in") unless equal?(Native)
          super
        end

        %i[include prepend].each { |name| define_method(name) { |*| refuse("#{name} a module in") } }

        private

        def refuse(deed)
          raise Chef::Exceptions::UnsupportedAction, "a cookbook cannot #{deed} #{self}: Muster's provider is not written in Ruby"
        end
      end

      def run_action(action)
        request = reported_action(action).update(provider: self.class.go_name, sensitive: new_resource.sensitive,
                                                 properties: new_resource.provider_properties(action))
        changed = Muster::Commands.call('converge', request)
        new_resource.updated_by_last_action(true) if changed || new_resource.updated_by_every_action?
      end
    end

    Muster::Run.providers.each do |name|
      const_set(Muster::Loader.camelize(name), Class.new(Native) { self.go_name = name })
    end

    def self.named(word)
      name = Muster::Loader.camelize(word)
      return Provider.const_get(name, false) if Provider.const_defined?(name, false)

      raise Chef::Exceptions::ProviderNotFound, "there is no provider #{word}"
    end

    attr_accessor :new_resource, :current_resource, :run_context, :action

    def initialize(new_resource, run_context)
      @new_resource = new_resource
      @run_context = run_context
      @changes = []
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

    def load_current_resource; end

    def whyrun_supported?
      false
    end

    def whyrun_mode?
      Chef::Config[:why_run]
    end

    def run_action(action)
      started = Time.now
      @action = action
      if whyrun_mode? && !whyrun_supported?
        converge_by("take the action #{action}, whose provider cannot say what it would change")
      else
        load_current_resource
        send("action_#{action}")
      end
      new_resource.updated_by_last_action(true) unless @changes.empty?
      Muster::Host.call('record', reported_action(action).update(seconds: Time.now - started)) if new_resource.updated_by_last_action?
    end

    def converge_by(description)
      @changes << Array(description).join('; ')
      Muster::Commands.call('announce', reported_action(action))
      yield unless whyrun_mode?
    end

    def inspect
      "the provider of #{new_resource.display_name}"
    end

    private

    # The action, as protocol.ChangedResource has it.
    def reported_action(action)
      file, line = new_resource.declared_at
      { resource: new_resource.display_name, action: action, changes: @changes, file: file && Muster::Source.relative(file), line: line }
    end
  end
end
