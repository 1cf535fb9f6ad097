# frozen_string_literal: true

module Muster
  # Tells a cookbook that changes a provider written in Go that Go will not call its Ruby.
  module PatchWatch
    # What Muster calls on any provider.
    ENTRY_POINTS = /\A(action_\w+|run_action|load_current_resource)\z/.freeze
    # Patches that ask for what the provider does anyway. AWS's keeps gem_package away from Chef's own Ruby.
    NEEDLESS = %i[is_omnibus? whyrun_supported?].freeze
    REASON = "Muster's provider is not written in Ruby"

    # For a base class in Ruby, such as Package, from which Chef's providers inherit and Muster's do not.
    module Base
      def method_added(name)
        super
        PatchWatch.patched(self, name) if superclass == Chef::Provider
      end
    end

    # Replacing an action is an error. Any other method patches Chef's insides, which are not here to go wrong.
    def self.patched(provider, name)
      file, line = provider.instance_method(name).source_location
      return if file.to_s.start_with?(Loader::PREFIX) || NEEDLESS.include?(name)

      refuse("redefine #{name} in", provider) if ENTRY_POINTS.match?(name)
      Chef::Log.warn("#{Source.relative(file.to_s)}:#{line}: the patch of #{provider}##{name} has no effect: #{REASON}")
    end

    def self.refuse(deed, provider)
      raise Chef::Exceptions::UnsupportedAction, "a cookbook cannot #{deed} #{provider}: #{REASON}"
    end

    def inherited(subclass)
      super
      author = caller_locations(1, 6).find { |frame| !%w[inherited initialize new].include?(frame.base_label) }
      subclass.instance_variable_set(:@from_cookbook, !author.path.start_with?(Loader::PREFIX))
    end

    def method_added(name)
      super
      PatchWatch.patched(self, name) unless from_cookbook?
    end

    %i[include prepend].each do |name|
      define_method(name) do |*mixins|
        own = from_cookbook? || caller_locations(1, 1).first.path.start_with?(Loader::PREFIX)
        PatchWatch.refuse("#{name} a module in", self) unless own
        super(*mixins)
      end
    end

    # A subclass that leaves an action to Go may have meant its other methods to change how Go takes it.
    def check_subclass(action)
      return if !from_cookbook? || method_defined?("action_#{action}")

      own = ancestors.grep(PatchWatch).select(&:from_cookbook?).flat_map do |type|
        type.instance_methods(false) + type.private_instance_methods(false)
      end
      own = own.grep_v(ENTRY_POINTS) - NEEDLESS - [:initialize]
      return if own.empty?

      Chef::Log.warn("#{self} leaves the action #{action} to Muster's provider, which is not written in Ruby " \
                     "and does not call #{own.sort.join(', ')}")
    end

    def from_cookbook?
      instance_variable_defined?(:@from_cookbook) && @from_cookbook
    end
  end
end
