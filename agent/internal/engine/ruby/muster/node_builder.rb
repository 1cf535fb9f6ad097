# frozen_string_literal: true

module Muster
  # Builds the node at the start of a run, and picks what is saved of it at the end.
  class NodeBuilder
    MAX_DEPTH = 100

    # The run list with its roles expanded.
    attr_reader :recipes

    def initialize(input)
      @input = input
      @given = input['attributes']['given'] || {}
      listed = @given.delete('run_list') || @given.delete('recipes')
      @run_list = Chef::RunList.new(*(input['run_list'] || listed))
    end

    def build
      @node = Chef::Node.new(Chef::Config[:node_name] || @input['facts']['fqdn'], @run_list)
      @node.attributes.level(:fallback).update(@input['attributes']['fallback'] || {})
      @node.on_save { Host.call('save', to_save) unless Chef::Config[:why_run] }
      @node.normal.update(Chef::Mixin::DeepMerge.hash_only_merge(Host.restore(@input['attributes']['saved'] || {}), @given))
      @node.normal['tags'] = [] unless @node.normal.key?('tags')
      @recipes, roles = @run_list.expand { |role| apply_role(role) }.to_a
      @node.attributes.take_facts(facts(roles), @input['lazy_facts'] - Dialect[:facts_not_yet_known])
      @node
    end

    def to_save
      check_depth(@node.normal, [])
      normal = own(@node.normal, @given).reject { |key, value| key == 'tags' && value == [] }
      { name: @node.name, run_list: @run_list.map(&:to_s), normal: normal }
    end

    private

    # The roles inside come first, so that the outer one's attributes win.
    def apply_role(role)
      { role_default: role.default_attributes, role_override: role.override_attributes }.each do |level, values|
        target = @node.attributes.level(level)
        target.update(Chef::Mixin::DeepMerge.merge(target, values))
      end
    end

    def facts(roles)
      @input['facts'].merge('recipes' => recipe_names, 'roles' => roles, 'chef_packages' => chef_packages,
                            'expanded_run_list' => @recipes.map { |name| name.include?('::') ? name : "#{name}::default" })
    end

    def recipe_names
      return @recipes.dup unless Dialect[:recipes_lists_default_in_place]

      @recipes.flat_map { |name| name.include?('::') ? name : [name, "#{name}::default"] }.uniq
    end

    def chef_packages
      { 'chef' => { 'version' => Chef::VERSION, 'chef_root' => Chef::CHEF_ROOT }, 'ohai' => { 'version' => Dialect[:ohai_version] } }
    end

    def check_depth(value, keys)
      return unless value.is_a?(Hash) || value.is_a?(Array)

      if keys.size == MAX_DEPTH
        raise Chef::Exceptions::ValidationFailed,
              "the node cannot be saved: node.normal[#{keys.first.inspect}] is nested over the limit of #{MAX_DEPTH} deep; flatten it"
      end

      (value.is_a?(Hash) ? value : value.each_with_index.map { |item, n| [n, item] }).each { |key, item| check_depth(item, keys + [key]) }
    end

    # The normal attributes less all that came with the JSON, which holds secrets and is sent anew
    # for every run. A list from the JSON is left out even if a cookbook added to it.
    def own(normal, given)
      normal.each_with_object({}) do |(key, value), kept|
        if value.is_a?(Hash) && given[key].is_a?(Hash)
          rest = own(value, given[key])
          kept[key] = rest unless rest.empty?
        elsif !given.key?(key) || (value != given[key] && !given[key].is_a?(Array))
          kept[key] = value
        end
      end
    end
  end
end
