# frozen_string_literal: true

module Muster
  # The class methods with which a resource declares itself.
  module ResourceType
    @built_in = {}
    @map = nil

    class << self
      # What the cookbooks' classes provide. A run without any does not load the map.
      def map
        @map ||= Chef::NodeMap.new
      end

      # The class behind a word in a recipe, or nil. A cookbook's own outranks a built-in one.
      def find(word, node = Chef.node)
        @map&.get(node, word) || (@built_in[word] ||= by_constant(word) || Unsupported.resource(word))
      end

      private

      def by_constant(word)
        name = Loader.camelize(word)
        return unless word.match?(/\A[a-z][a-z0-9_]*\z/) && name != 'LWRPBase' && Chef::Resource.const_defined?(name, false)

        found = Chef::Resource.const_get(name, false)
        found if found.is_a?(ResourceType)
      end
    end

    def resource_name(word = nil)
      if word
        @resource_name = word.to_sym
        provides(@resource_name) unless Dialect[:provides_names_the_resource] || ResourceType.map.holds?(@resource_name, self)
      end
      @resource_name ||= name && name.split('::').last.gsub(/([a-z\d])([A-Z])/, '\1_\2').downcase.to_sym
    end
    alias resource_name= resource_name

    def dsl_name
      resource_name.to_s
    end

    def provides(word, filters = {}, &test)
      ResourceType.map.set(word, self, filters, &test)
    end

    # Libraries name, and subclass, the resources of other systems as they load.
    def const_missing(name)
      lacking = Unsupported.resource(Chef::Mixin::ConvertToClassName.convert_to_snake_case(name).to_sym)
      lacking ? Chef::Resource.const_set(name, lacking) : super
    end

    def resource_for_node(word, node)
      ResourceType.find(word.to_sym, node) ||
        raise(Chef::Exceptions::NoSuchResourceType, "#{word} is not a resource that Muster supports")
    end

    def use_automatic_resource_name
      resource_name(resource_name)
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
