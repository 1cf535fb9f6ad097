# frozen_string_literal: true

module Muster
  # One declared property of a resource. Resource classes list theirs in `properties`.
  #
  # Options, besides Chef's default, name_property, required, coerce, equal_to, regex, callbacks, cannot_be and respond_to:
  #   ruby_only  the property is used up in Ruby, and not sent to the Go provider
  #   doc        a line for the reference, where the name does not say it all
  class Property
    DEFAULTS = %i[default name_property name_attribute].freeze
    TYPES = %i[kind_of is].freeze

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

    # Lets a type stand in a list of classes.
    def ===(other)
      complaint_about(other).nil?
    end

    def to_s
      name ? name.to_s : types.join(' or ')
    end

    %i[required identity sensitive].each { |option| define_method("#{option}?") { options[option] ? true : false } }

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

      accept(resource, value.arity > 0 ? value.call(resource) : value.call)
    end

    def state?
      options[:desired_state] != false && !identity? && !name_property?
    end

    # The value, or else the default, if the rules allow it.
    def check(resource, value)
      refuse(resource, 'is required') if value.nil? && options[:required]
      value.nil? ? options[:default] : accept(resource, value)
    end

    def set(resource, value)
      resource.instance_variable_set(@variable, value.is_a?(Chef::DelayedEvaluator) ? value : accept(resource, value))
    end

    def reset(resource)
      resource.remove_instance_variable(@variable) if set?(resource)
    end

    def copy(from, to)
      to.instance_variable_set(@variable, from.instance_variable_get(@variable)) if set?(from)
    end

    private

    def default_for(resource)
      return coerce(resource, resource.name) if name_property?

      refuse(resource, 'is required') if default.nil? && required?
      case default
      when Chef::DelayedEvaluator then keep(resource, coerce(resource, resource.instance_exec(resource, &default)))
      when Proc then default.lambda? ? default : coerce(resource, resource.instance_exec(resource, &default))
      when Hash, Array then keep(resource, coerce(resource, default.dup))
      else coerce(resource, default)
      end
    end

    # A default that can be changed in place stays with the resource, so that a recipe can add to it.
    def keep(resource, value)
      value.frozen? ? value : resource.instance_variable_set(@variable, value)
    end

    def coerce(resource, value)
      options[:coerce] && !value.nil? ? resource.instance_exec(value, &options[:coerce]) : value
    end

    def accept(resource, value)
      return if value.nil?

      value = coerce(resource, value)
      complaint = complaint_about(value)
      complaint ? refuse(resource, complaint) : value
    end

    def complaint_about(value)
      check_type(value) || check_choice(value) || check_rules(value)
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

      banned = Array(options[:cannot_be]).find { |state| value.respond_to?("#{state}?") && value.public_send("#{state}?") }
      return "cannot be #{banned}" if banned

      broken, = (options[:callbacks] || {}).find { |_, rule| !rule.call(value) }
      broken
    end

    def refuse(resource, complaint)
      raise Failure.blame(Chef::Exceptions::ValidationFailed.new("the property #{name} #{complaint}"), resource)
    end
  end
end
