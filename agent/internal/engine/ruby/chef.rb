# frozen_string_literal: true

# The names that cookbooks know. Everything under chef/ is loaded when a cookbook first uses it.
class Chef
  VERSION = Muster::Dialect[:version]
  # Chef's own files are not on disk.
  CHEF_ROOT = Muster::Loader::PREFIX
  # The default of an argument for which nil has a meaning.
  NOT_PASSED = Object.new.freeze

  # The value of `lazy { }`.
  class DelayedEvaluator < Proc; end

  @events = nil

  class << self
    attr_accessor :run_context

    def node
      run_context.node
    end

    def events
      @events ||= Chef::EventDispatch::Dispatcher.new
    end

    # Tells the cookbooks' event handlers, if there are any.
    def announce(event, *arguments)
      @events&.dispatch(event, arguments)
    end

    def event_handler(&block)
      events.register(Chef::EventDispatch::DSL.new(&block))
    end

    def provider_handler_map
      Muster::Provision.handlers
    end

    def provider_priority_map
      Muster::Provision.priorities
    end

    def set_provider_priority_array(word, providers, filters = {}, &test)
      provider_priority_map.set(word, Array(providers), filters, &test)
    end

    def log_deprecation(message, _location = nil)
      raise Chef::Exceptions::DeprecatedFeatureError, message if Chef::Config[:treat_deprecation_warnings_as_errors]

      Chef::Log.deprecation(message)
    end

    def deprecated(_kind, message, _location = nil)
      log_deprecation(message)
    end

    def const_missing(name)
      raise NameError.new("Muster does not provide Chef::#{name}, and no cookbook has defined it", name)
    end
  end
end
