# frozen_string_literal: true

class Chef
  # The host, as cookbooks see it. Attribute files are evaluated here.
  class Node
    include Chef::Mixin::FromFile
    include Muster::Dialect[:chef_utils] ? Chef::DSL::Universal : Chef::DSL::PlatformIntrospection
    include Muster::AttributePaths
    include Muster::AttributeEditing

    WRITERS = {
      default: :default, default_attrs: :default, force_default: :force_default, normal: :normal, normal_attrs: :normal, set: :normal,
      override: :override, override_attrs: :override, force_override: :force_override,
      automatic: :automatic, automatic_attrs: :automatic,
      env_default: :env_default, role_default: :role_default, role_override: :role_override, env_override: :env_override
    }.freeze

    # A node also answers as its attributes do, unless it has an attribute of that name.
    FROM_ATTRIBUTES = %i[merged_attributes combined_default combined_override].freeze
    FROM_HASH = (Enumerable.instance_methods + %i[each_key each_value each_pair values values_at value? has_value? size length empty?] -
                 %i[include? member? to_h]).freeze

    # The node of a host of this stack, as a search finds it.
    def self.load(name)
      return Chef.node if name.to_s == Chef.node.name

      Chef::Search::Query.new.search(:node, '*:*').first.find { |node| node.name == name.to_s } ||
        raise(Chef::Exceptions::ResourceNotFound, "no online host of this stack is named #{name}")
    end

    attr_reader :name, :run_list, :run_state, :attributes
    attr_accessor :run_context

    def initialize(name = nil, run_list = Chef::RunList.new)
      @name = name
      @run_list = run_list
      @run_state = {}
      @chef_environment = '_default'
      @attributes = Attribute.new
    end

    WRITERS.each { |word, level| define_method(word) { attributes.level(level) } }
    %i[default normal set override].each do |word|
      define_method("#{word}_unless") { UnlessWriter.new(attributes.level(WRITERS[word])) }
    end

    undef_method :set, :set_unless unless Muster::Dialect[:node_set]

    %i[default normal override automatic].each do |word|
      define_method("current_#{word}") { attributes.level(word) }
      define_method("#{word}_attrs=") { |values| attributes.public_send("#{word}=", values) }
    end
    alias attribute attributes

    def node
      self
    end

    def [](key)
      attributes[key]
    end

    def []=(key, _value)
      Immutable.refuse(key)
    end

    def key?(key)
      attributes.key?(key)
    end
    alias has_key? key?
    alias attribute? key?
    alias include? key?
    alias member? key?

    def fetch(key, *fallback, &block)
      key?(key) ? self[key] : {}.fetch(key, *fallback, &block)
    end

    alias dig read

    def keys
      attributes.keys
    end

    def each(&block)
      attributes.to_hash.each(&block)
    end
    alias each_attribute each

    def to_hash
      { 'recipe' => run_list.recipes, 'role' => run_list.roles }
        .merge(attributes.to_hash)
        .merge('name' => name, 'chef_environment' => chef_environment, 'run_list' => run_list.map(&:to_s))
    end
    alias to_h to_hash

    def consume_attributes(values)
      normal.update(Chef::Mixin::DeepMerge.hash_only_merge(normal, values.to_hash.reject { |key, _| key.to_s == 'run_list' }))
    end

    def to_json(*arguments)
      to_hash.to_json(*arguments)
    end

    # OpsWorks had only _default, so some users set the name in a recipe, for cookbooks that read it.
    def chef_environment(name = nil)
      @chef_environment = name.to_s if name
      @chef_environment
    end
    alias chef_environment= chef_environment
    alias environment chef_environment

    # Muster has no policies.
    def policy_name; end

    def policy_group; end

    def include_attribute(*names)
      names.flatten.each { |name| run_context.compiler.include_attribute(name) }
      true
    end

    def loaded_recipe(cookbook, recipe)
      attributes.add_recipe("#{cookbook}::#{recipe}")
    end

    def recipe?(name)
      (!run_context.nil? && run_context.loaded_recipe?(name)) || Array(self['recipes']).include?(name.to_s)
    end

    def role?(name)
      Array(self['roles']).include?(name.to_s)
    end

    def expand!(*)
      run_list.expand
    end

    def run_list?(item)
      run_list.include?(item)
    end

    def tags
      normal['tags'] = [normal.fetch('tags', nil)].compact unless normal.fetch('tags', nil).is_a?(Array)
      normal['tags']
    end

    def tag(*names)
      tags.add_missing(names.flatten.map(&:to_s))
    end

    def on_save(&block)
      @on_save = block
    end

    # Keeps the normal attributes now, so that they outlive a run that fails later.
    def save
      @on_save&.call
      self
    end

    def to_s
      "node[#{name}]"
    end
    alias inspect to_s

    def method_missing(word, *arguments, &block)
      return self[word] if arguments.empty? && respond_to_missing?(word, false)
      return attributes.public_send(word, *arguments, &block) if FROM_ATTRIBUTES.include?(word)
      return attributes.merged_attributes.public_send(word, *arguments, &block) if FROM_HASH.include?(word)

      raise Immutable.unknown(word, 'the node', key?(word))
    end

    def respond_to_missing?(word, _include_private)
      Muster::Dialect[:attributes_as_methods] && key?(word)
    end
  end
end
