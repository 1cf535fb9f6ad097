# frozen_string_literal: true

class Chef
  module Mixin
    # Lets a resource declare properties. A module may too, and whatever includes it gets them.
    module Properties
      # What a class or module with properties can say.
      module ClassMethods
        def properties(*)
          @properties ||= is_a?(Class) && superclass.is_a?(ClassMethods) ? superclass.properties.dup : {}
        end

        # Without types, it changes the rules of the property that is there.
        def property(name, types = nil, options = {})
          return property(name, nil, types) if types.is_a?(Hash)

          base = types || properties[name.to_sym]
          declared = base.is_a?(Muster::Property) ? base.derive(name, options) : Muster::Property.new(name, types, options)
          properties[name.to_sym] = declared
          # As in Chef 11 and 12, passing nil reads the value.
          define_method(name) { |value = nil| value.nil? ? declared.get(self) : declared.set(self, value) }
          define_method("#{name}=") { |value| declared.set(self, value) }
        end

        # Rules that several properties share.
        def property_type(options = {})
          Muster::Property.new(nil, nil, options)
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
          properties.values.select(&:identity?)
        end
        alias identity_attr identity_properties

        private

        def append_features(includer)
          super
          includer.extend(ClassMethods).properties.update(properties)
        end
      end
      extend ClassMethods
      include Chef::Mixin::ParamsValidate

      def property_is_set?(name)
        declared_property(name).set?(self)
      end

      def reset_property(name)
        declared_property(name).reset(self)
      end

      private

      def declared_property(name)
        self.class.properties.fetch(name.to_sym) { raise ArgumentError, "#{self} has no property #{name}" }
      end
    end
  end
end
