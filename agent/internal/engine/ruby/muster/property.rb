# frozen_string_literal: true

module Muster
  # One declared property of a resource. Resource classes list theirs in `properties`.
  #
  # Options, besides Chef's default, name_property, required, coerce, equal_to, regex, callbacks and respond_to:
  #   ruby_only  the property is used up in Ruby, and not sent to the Go provider
  #   doc        a line for the reference, where the name does not say it all
  class Property
    attr_reader :name, :types, :options

    def initialize(name, types, options)
      @name = name.to_sym
      @types = [types, options[:kind_of], options[:is]].flatten(1).compact
      @options = options
      @variable = :"@#{name}"
    end

    def set?(resource)
      resource.instance_variable_defined?(@variable)
    end

    def get(resource)
      value = set?(resource) ? resource.instance_variable_get(@variable) : default_for(resource)
      return value unless value.is_a?(Chef::DelayedEvaluator)

      accept(resource, value.arity > 0 ? value.call(resource) : value.call)
    end

    def state?
      options[:desired_state] != false && !options[:identity] && !options[:name_property] && !options[:name_attribute]
    end

    # The value, or else the default, if the rules allow it.
    def check(resource, value)
      refuse(resource, 'is required') if value.nil? && options[:required]
      value.nil? ? options[:default] : accept(resource, value)
    end

    def set(resource, value)
      resource.instance_variable_set(@variable, value.is_a?(Chef::DelayedEvaluator) ? value : accept(resource, value))
    end

    def copy(from, to)
      to.instance_variable_set(@variable, from.instance_variable_get(@variable)) if set?(from)
    end

    private

    def default_for(resource)
      return resource.name if options[:name_property] || options[:name_attribute]

      default = options[:default]
      refuse(resource, 'is required') if default.nil? && options[:required]
      case default
      when Proc then default.lambda? ? default : coerce(resource, resource.instance_exec(resource, &default))
      when Hash, Array then resource.instance_variable_set(@variable, default.dup) # so that it can be added to
      else coerce(resource, default)
      end
    end

    def coerce(resource, value)
      options[:coerce] && !value.nil? ? resource.instance_exec(value, &options[:coerce]) : value
    end

    def accept(resource, value)
      return if value.nil?

      value = coerce(resource, value)
      complaint = check_type(value) || check_choice(value) || check_rules(value)
      complaint ? refuse(resource, complaint) : value
    end

    # No complaint quotes the value, which may be a secret.
    def check_type(value)
      "must be #{types.join(' or ')}, not #{value.class}" unless types.empty? || types.any? { |type| type === value }
    end

    def check_choice(value)
      choices, patterns = options.values_at(:equal_to, :regex)
      return "must be one of #{Array(choices).map(&:inspect).join(', ')}" if choices && !Array(choices).include?(value)
      return if patterns.nil? || Array(patterns).any? { |pattern| pattern.match(value.to_s) }

      "must match #{Array(patterns).map(&:inspect).join(' or ')}"
    end

    def check_rules(value)
      missing = Array(options[:respond_to]).find { |method| !value.respond_to?(method) }
      return "must respond to #{missing}" if missing

      broken, = (options[:callbacks] || {}).find { |_, rule| !rule.call(value) }
      broken
    end

    def refuse(resource, complaint)
      raise Failure.blame(Chef::Exceptions::ValidationFailed.new("the property #{name} #{complaint}"), resource)
    end
  end
end
