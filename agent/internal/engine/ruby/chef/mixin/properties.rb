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
          declared.check_options
          properties[name.to_sym] = declared
          absent = Muster::Dialect[:nil_resets_property] ? Chef::NOT_PASSED : nil
          define_method(name) { |value = absent| absent.equal?(value) ? declared.get(self) : declared.set(self, value) }
          define_method("#{name}=") { |value| declared.set(self, value) }
        end

        def deprecated_property_alias(old_name, new_name, message)
          [old_name, "#{old_name}="].zip([new_name, "#{new_name}="]) do |old_method, new_method|
            define_method(old_method) do |*value|
              Chef.deprecated(:property, "#{display_name}: #{message}")
              public_send(new_method, *value)
            end
          end
        end

        def sensitive_properties
          properties.values.select(&:sensitive?)
        end

        def required_properties
          properties.values.select { |property| property.options[:required] }
        end

        def name_property
          properties.values.find(&:name_property?)&.name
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

          properties.values.reject { |property| Chef::Resource.properties[property.name].equal?(property) }.select(&:state?)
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
        name.to_sym == :name || declared_property(name).set?(self)
      end

      def reset_property(name)
        declared_property(name).reset(self)
      end

      def property_description(name)
        declared_property(name).description
      end

      # Takes the named properties, or else all that both have, where the other has them set.
      def copy_properties_from(other, *names, exclude: [:name])
        names = names.empty? ? (other.class.properties.keys & self.class.properties.keys) - [:provider] : names.flatten.map(&:to_sym)
        (names - Array(exclude).map(&:to_sym)).each { |name| public_send(name, other.public_send(name)) if other.property_is_set?(name) }
        self
      end

      private

      def declared_property(name)
        self.class.properties.fetch(name.to_sym) { raise ArgumentError, "#{self} has no property #{name}" }
      end
    end
  end
end
