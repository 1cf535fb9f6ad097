# frozen_string_literal: true

module Muster
  # Builds the node at the start of a run, and picks what is saved of it at the end.
  class NodeBuilder
    MAX_DEPTH = 100
    # These describe the stack to every host, so peers have no use for another's copy.
    STACK_DATA = %w[opsworks opsworks_custom_cookbooks deploy ssh_users].freeze
    SHARED_FACTS = %w[fqdn domain machinename os platform platform_family platform_version recipes].freeze

    # The run list with its roles expanded.
    attr_reader :recipes

    def initialize(input)
      @input = input
      @given = input['attributes']['given'] || {}
      listed = @given.delete('run_list') || @given.delete('recipes')
      @saved_within = {}
      @run_list = Chef::RunList.new(*(input['run_list'] || listed))
    end

    def build
      @node = Chef::Node.new(Chef::Config[:node_name] || @input['facts']['fqdn'], @run_list)
      enter_environment
      @node.attributes.level(:fallback).update(@input['attributes']['fallback'] || {})
      @node.on_save { Host.call('save', to_save) unless Chef::Config[:why_run] }
      fill_normal
      expansion = @run_list.expand(@node.chef_environment) { |role| apply_role(role) }
      @recipes = expansion.recipes
      @node.attributes.take_facts(facts(expansion), @input['lazy_facts'] - Dialect[:facts_not_yet_known])
      @node
    end

    def to_save
      check_depth(@node.normal, [])
      normal = own(@node.normal, @given).reject { |key, value| key == 'tags' && value == [] }
      { name: @node.name, run_list: @run_list.map(&:to_s), normal: normal }.merge(@input['save_levels'] ? { levels: levels } : {})
    end

    private

    def fill_normal
      @node.normal.update(Chef::Mixin::DeepMerge.hash_only_merge(Host.restore(@input['attributes']['saved'] || {}), @given))
      (@input['later'] || []).each_with_index { |later, index| defer(later['path'], index) }
      @node.normal['tags'] = [] unless @node.normal.key?('tags')
    end

    # Puts a stand-in where the JSON has an empty object for one that Go makes on request.
    def defer(path, index)
      return unless AttributePaths.find(@given, path) == {}

      *way, last = path
      saved = @saved_within[index] = @node.normal.read(*path).to_hash
      given = AttributePaths.find(@given, way)[last] = Deferred.new(index) { Host.call('later', index) }
      AttributePaths.find(@node.normal, way)[last] = Deferred.new(index) { Chef::Mixin::DeepMerge.hash_only_merge(saved, given.__value) }
    end

    def unread?(value, given)
      Deferred.unmade?(value) && Deferred === given && value.__origin == given.__origin
    end

    # The JSON outranks the settings. A stack without a chef-repo has only _default, and there the key is a plain attribute.
    def enter_environment
      name = @input['environment'].empty? ? Chef::Config[:environment] : @input['environment']
      name = @given.delete('chef_environment') || name if Dialect[:json_names_environment] && (name || Chef::Config[:solo])
      Chef::Environment.load(@node.chef_environment(name)).apply_to(@node, :env) if name
    end

    # The roles inside come first, so that the outer one's attributes win.
    def apply_role(role)
      role.apply_to(@node, :role)
      return unless role.policy_name

      @node.define_singleton_method(:policy_name) { role.policy_name }
      @node.define_singleton_method(:policy_group) { chef_environment }
    end

    def facts(expansion)
      @input['facts'].merge(expansion.facts).merge('chef_packages' => chef_packages)
    end

    # What peers see besides the normal attributes. The JSON goes with the defaults, as it is not saved with those.
    def levels
      attributes = @node.attributes
      default = Chef::Mixin::DeepMerge.hash_only_merge(without_stack_data(attributes.combined_default), without_stack_data(@given))
      default['tags'] = @node.tags.to_a # with those that recipes added to the JSON's
      # These are not masked, so an attribute must not stand in for a missing fact.
      facts = attributes.level(:automatic).to_hash.select { |name, _| SHARED_FACTS.include?(name) }
      facts['chef_environment'] = @node.chef_environment
      { default: default, override: without_stack_data(attributes.combined_override), automatic: facts }
    end

    def without_stack_data(values)
      (values.keys - STACK_DATA).map { |key| [key, Chef::Node::Immutable.thaw(values[key])] }.to_h
    end

    def chef_packages
      { 'chef' => { 'version' => Chef::VERSION, 'chef_root' => Chef::CHEF_ROOT }, 'ohai' => { 'version' => Dialect[:ohai_version] } }
    end

    def check_depth(value, keys)
      return if Deferred.unmade?(value) || !(value.is_a?(Hash) || value.is_a?(Array))

      if keys.size == MAX_DEPTH
        raise Chef::Exceptions::ValidationFailed,
              "the node cannot be saved: node.normal[#{keys.first.inspect}] is nested over the limit of #{MAX_DEPTH} deep; flatten it"
      end

      pairs = value.is_a?(Hash) ? Deferred.held(value) : value.each_with_index.map { |item, n| [n, item] }
      pairs.each { |key, item| check_depth(item, keys + [key]) }
    end

    # The normal attributes less all that came with the JSON, which holds secrets and is sent anew
    # for every run. A list from the JSON is left out even if a cookbook added to it.
    def own(normal, given)
      Deferred.held(normal).each_with_object({}) do |(key, value), kept|
        if value.is_a?(Hash) && given[key].is_a?(Hash)
          rest = unread?(value, given[key]) ? @saved_within[value.__origin] : own(value, given[key])
          kept[key] = rest unless rest.empty?
        elsif !given.key?(key) || (value != given[key] && !given[key].is_a?(Array))
          kept[key] = Deferred.unwrap(value)
        end
      end
    end
  end
end
