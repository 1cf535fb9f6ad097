# frozen_string_literal: true

module Muster
  # One declared property of a resource. Resource classes list theirs in `properties`.
  #
  # Options, besides Chef's:
  #   ruby_only  the property is used up in Ruby, and not sent to the Go provider
  #   doc        a line for the reference, where the name does not say it all
  class Property
    DEFAULTS = %i[default name_property name_attribute].freeze
    TYPES = %i[kind_of is].freeze
    OPTIONS = (DEFAULTS + TYPES + %i[callbacks cannot_be coerce default_description deprecated description desired_state doc equal_to
                                     foreign identity instance_variable_name introduced nillable regex required respond_to ruby_only
                                     sensitive skip_docs validation_message]).freeze

    attr_reader :name, :types, :options

    def initialize(name, types, options)
      @name = name&.to_sym
      @types = [types, options[:kind_of], options[:is]].flatten(1).compact
      @options = options
      @variable = options[:instance_variable_name] || :"@#{name}"
    end

    # A property with these rules and more. One without a name is a type, from which others are derived.
    def derive(name, more)
      kept = (more.keys & DEFAULTS).empty? ? options : options.reject { |option, _| DEFAULTS.include?(option) }
      rules = kept.reject { |option, _| TYPES.include?(option) }.merge(more)
      Property.new(name, (types if (more.keys & TYPES).empty?), rules)
    end

    # Chef stumbles on an unknown option only once it has a value to judge, so a cookbook that has one may still run.
    def check_options
      (options.keys - OPTIONS).each do |option|
        Chef::Log.warn("#{Source.relative(Source.caller_place.to_a.join(':'))}: the property #{name} ignores the unknown option #{option}")
      end
      return unless Dialect[:name_property_refuses_default] && name_property? && !default.nil?

      raise ArgumentError, "the property #{name} has both default and name_property: remove the default, which is never used"
    end

    # Lets a type stand in a list of classes.
    def ===(other)
      PropertyRules.complaint(self, other).nil?
    end

    def to_s
      name ? name.to_s : types.join(' or ')
    end

    %i[identity sensitive].each { |option| define_method("#{option}?") { options[option] ? true : false } }
    %i[description introduced default_description].each { |option| define_method(option) { options[option] } }

    # The option may list the actions that need the property.
    def required?(action = nil)
      needed = options[:required]
      needed.is_a?(Array) || needed.is_a?(Symbol) ? Array(needed).map(&:to_sym).include?(action) : !!needed
    end

    def desired_state?
      options[:desired_state] != false
    end

    def default?
      options.key?(:default) || name_property?
    end
    alias has_default? default?

    def name_property?
      options[:name_property] || options[:name_attribute] ? true : false
    end

    def default
      options[:default]
    end

    def set?(resource)
      resource.instance_variable_defined?(@variable)
    end
    alias is_set? set?

    def get(resource)
      value = set?(resource) ? resource.instance_variable_get(@variable) : default_for(resource)
      return value unless value.is_a?(Chef::DelayedEvaluator)
      return accept(resource, value.call(resource)) if value.arity > 0

      accept(resource, Dialect[:lazy_runs_in_resource] ? resource.instance_exec(&value) : value.call)
    end

    def state?
      desired_state? && !identity? && !name_property?
    end

    # The value, or else the default, if the rules allow it.
    def check(resource, value)
      refuse(resource, 'is required') if value.nil? && options[:required]
      value.nil? ? options[:default] : accept(resource, value)
    end

    def demand(resource, action)
      refuse(resource, "is required for the action #{action}") if required?(action) && resource.public_send(name).nil?
    end

    def set(resource, value)
      Chef.deprecated(:property, "#{resource.display_name}: #{options[:deprecated]}") if options[:deprecated]
      return clear(resource) if value.nil? && Dialect[:nil_resets_property]

      resource.instance_variable_set(@variable, value.is_a?(Chef::DelayedEvaluator) ? value : accept(resource, value))
    end

    def reset(resource)
      resource.remove_instance_variable(@variable) if set?(resource)
    end

    def copy(from, to)
      to.instance_variable_set(@variable, from.instance_variable_get(@variable)) if set?(from)
    end

    private

    # Nil brings back the default. Without one, a cookbook's resource takes nil as what the recipe wants.
    def clear(resource)
      refuse(resource, 'is required') if required? && !default?
      return resource.instance_variable_set(@variable, nil) if !default? && resource.is_a?(Chef::Resource::LWRPBase)

      reset(resource)
      nil
    end

    def default_for(resource)
      return computed(resource, resource.name) if name_property?

      refuse(resource, 'is required') if default.nil? && required?
      case default
      when Chef::DelayedEvaluator then keep(resource, computed(resource, resource.instance_exec(resource, &default)))
      when Proc then default.lambda? ? default : coerce(resource, resource.instance_exec(resource, &default))
      when Hash, Array then keep(resource, coerce(resource, duplicate(default)))
      else coerce(resource, default)
      end
    end

    def computed(resource, value)
      Dialect[:lazy_runs_in_resource] ? accept(resource, value) : coerce(resource, value)
    end

    def duplicate(value)
      case value
      when Hash then value.dup.tap { |copy| value.each { |key, item| copy[key] = duplicate(item) } }
      when Array then value.map { |item| duplicate(item) }
      else value
      end
    end

    # A default that can be changed in place stays with the resource, so that a recipe can add to it.
    def keep(resource, value)
      value.frozen? ? value : resource.instance_variable_set(@variable, value)
    end

    def coerce(resource, value)
      rule = options[:coerce]
      return value if rule.nil? || value.nil?

      rule.arity > 1 ? rule.call(resource, value) : resource.instance_exec(value, &rule)
    end

    def accept(resource, value)
      return if value.nil?

      value = coerce(resource, value)
      complaint = PropertyRules.complaint(self, value) unless value.nil?
      complaint ? refuse(resource, complaint, options[:validation_message]) : value
    end

    def refuse(resource, complaint, message = nil)
      raise Failure.blame(Chef::Exceptions::ValidationFailed.new(message || "the property #{name} #{complaint}"), resource)
    end
  end
end
