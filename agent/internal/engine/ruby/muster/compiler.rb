# frozen_string_literal: true

module Muster
  # The compile phase: it loads each kind of file from every cookbook in turn, and then the recipes.
  class Compiler
    attr_reader :definitions

    def initialize(run_context)
      @run_context = run_context
      @cookbooks = run_context.cookbook_collection
      @definitions = {}
      @attribute_files = {}
      @recipes = {}
    end

    # The cookbooks in also_load are loaded first, though none of their recipes runs.
    def compile(recipes, also_load)
      recipes.each { |recipe| locate(recipe) }
      cookbooks = in_order(also_load + recipes)
      list_on_node(cookbooks) if Dialect[:node_lists_cookbooks]
      %i[load_libraries load_attributes load_resources load_definitions].each do |phase|
        cookbooks.each { |cookbook| send(phase, cookbook) }
      end
      recipes.each { |recipe| include_recipe(recipe, @run_context) }
    end

    def include_recipe(name, run_context)
      return false if loaded_recipe?(name)

      cookbook, recipe, path = locate(name)
      @recipes["#{cookbook}::#{recipe}"] = true
      run_context.node.loaded_recipe(cookbook, recipe)
      Chef::Recipe.new(cookbook, recipe, run_context).tap { |context| context.from_file(path) }
    end

    def loaded_recipes
      @recipes.keys
    end

    def loaded_attributes
      @attribute_files.keys.map { |path| path.split('/').values_at(-3, -1).join('::').chomp('.rb') }
    end

    def loaded_recipe?(name)
      @recipes.key?(split(name).join('::'))
    end

    def include_attribute(name)
      cookbook, file = split(name)
      path = @cookbooks.fetch(cookbook, "include_attribute #{name}").find("attributes/#{file}.rb")
      raise Chef::Exceptions::AttributeNotFound, "the cookbook #{cookbook} has no attributes/#{file}.rb" unless path

      load_attribute_file(path)
    end

    private

    def split(name)
      cookbook, part = name.to_s.split('::', 2)
      [cookbook, part || 'default']
    end

    def locate(name)
      cookbook, recipe = split(name)
      path = @cookbooks.fetch(cookbook, "the recipe #{name}").find("recipes/#{recipe}.rb")
      return [cookbook, recipe, path] if path

      raise Chef::Exceptions::RecipeNotFound, "the recipe #{name} is not in the cookbooks: #{cookbook} has no recipes/#{recipe}.rb"
    end

    # The run list's cookbooks, each after those that it depends on.
    def in_order(recipes)
      seen = {}
      ordered = []
      visit = lambda do |name, needed_by|
        next if seen[name]

        cookbook = seen[name] = @cookbooks.fetch(name, needed_by)
        cookbook.metadata.dependencies.keys.sort.each { |dependency| visit.call(dependency, "the cookbook #{name}") }
        ordered << cookbook
      end
      recipes.each { |recipe| visit.call(split(recipe).first, "the recipe #{recipe}") }
      ordered
    end

    def list_on_node(cookbooks)
      versions = cookbooks.map { |cookbook| [cookbook.name, { 'version' => cookbook.version }] }
      @run_context.node.attributes.replace_facts('cookbooks' => versions.to_h)
    end

    def load_libraries(cookbook)
      cookbook.ruby_files('libraries', nested: Dialect[:nested_libraries]).each do |path|
        OldKeywords.watch
        Kernel.require(path)
      end
    end

    def load_attributes(cookbook)
      cookbook.ruby_files('attributes').partition { |path| File.basename(path) == 'default.rb' }.flatten.each do |path|
        load_attribute_file(path)
      end
    end

    def load_attribute_file(path)
      return if @attribute_files[path]

      @attribute_files[path] = true
      @run_context.node.from_file(path)
    end

    def load_resources(cookbook)
      cookbook.ruby_files('providers').each { |path| Chef::Provider::LWRPBase.build_from_file(type_name(cookbook, path), path) }
      cookbook.ruby_files('resources').each { |path| Chef::Resource::LWRPBase.build_from_file(type_name(cookbook, path), path) }
    end

    def type_name(cookbook, path)
      base = File.basename(path, '.rb')
      (base == 'default' ? cookbook.name : "#{cookbook.name}_#{base}").gsub(/[^A-Za-z0-9]/, '_')
    end

    def load_definitions(cookbook)
      cookbook.ruby_files('definitions').each { |path| Definition::List.new(@definitions).from_file(path) }
    end
  end
end
