# frozen_string_literal: true

class Chef
  module Mixin
    # How a class in a library declares a property by hand.
    module ParamsValidate
      def set_or_return(name, value, rules)
        property = Muster::Property.new(name, nil, rules)
        value.nil? ? property.get(self) : property.set(self, value)
      end

      def validate(values, rules)
        rules.each do |name, rule|
          value = values.fetch(name) { values[name.to_s] }
          checked = Muster::Property.new(name, nil, rule.is_a?(Hash) ? rule : { required: rule }).check(self, value)
          values[name] = checked if value.nil? && !checked.nil?
        end
        values
      end

      def lazy(&block)
        Chef::DelayedEvaluator.new(&block)
      end
    end
  end
end
