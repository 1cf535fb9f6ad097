# frozen_string_literal: true

module Muster
  # The class methods with which a resource declares itself.
  module ResourceType
    @provided = {}

    class << self
      attr_reader :provided

      # The class behind a word in a recipe, or nil. A cookbook's own outranks a built-in one.
      def find(word)
        @provided.fetch(word) do
          name = Loader.camelize(word)
          next unless word.match?(/\A[a-z][a-z0-9_]*\z/) && name != 'LWRPBase' && Chef::Resource.const_defined?(name, false)

          found = Chef::Resource.const_get(name, false)
          @provided[word] = found if found.is_a?(ResourceType)
        end
      end
    end

    def resource_name(word = nil)
      provides(@resource_name = word.to_sym) if word
      @resource_name ||= name && name.split('::').last.gsub(/([a-z\d])([A-Z])/, '\1_\2').downcase.to_sym
    end
    alias resource_name= resource_name

    def provides(word, filters = {}, &test)
      ResourceType.provided[word.to_sym] = self if Provision.here?(filters, &test)
    end

    def use_automatic_resource_name
      resource_name(resource_name)
    end

    def lazy(&block)
      Chef::DelayedEvaluator.new(&block)
    end

    # The properties that describe the thing, as opposed to finding it or saying how to act.
    def state_properties(*names)
      @state_names = names.flatten.map(&:to_sym) unless names.empty?
      return properties.values_at(*@state_names).compact if instance_variable_defined?(:@state_names)

      properties.values.reject { |property| Chef::Resource.properties.key?(property.name) }.select(&:state?)
    end
    alias state_attrs state_properties

    def identity_properties(*names)
      properties.values_at(*names.map(&:to_sym)).compact.each { |property| property.options[:identity] = true }
    end
    alias identity_attr identity_properties

    def properties
      @properties ||= inherited_value(:properties, {}).dup
    end

    def property(name, types = nil, options = {})
      return property(name, nil, types) if types.is_a?(Hash)

      declared = properties[name.to_sym] = Property.new(name, types, options)
      # As in Chef 11 and 12, passing nil reads the value.
      define_method(name) { |value = nil| value.nil? ? declared.get(self) : declared.set(self, value) }
      define_method("#{name}=") { |value| declared.set(self, value) }
    end

    def actions(*names)
      @allowed_actions = allowed_actions | names.flatten.map(&:to_sym)
    end
    alias allowed_actions= actions

    def allowed_actions(*names)
      actions(names) unless names.empty?
      @allowed_actions ||= inherited_value(:allowed_actions, [:nothing])
    end

    def default_action(*names)
      unless names.empty?
        actions(names)
        @default_action = names.flatten.map(&:to_sym)
      end
      @default_action ||= inherited_value(:default_action, [:nothing])
    end
    alias default_action= default_action

    # Names the provider, in Go or in Ruby, where it is not the one with the resource's own name.
    def provided_by(word = nil)
      @provided_by = word if word
      @provided_by ||= inherited_value(:provided_by, nil)
    end

    private

    def inherited_value(reader, otherwise)
      superclass.is_a?(ResourceType) ? superclass.public_send(reader) : otherwise
    end
  end
end
