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
      prepare(cookbooks)
      cookbooks.each { |cookbook| load_libraries(cookbook) }
      run_ohai_plugins(cookbooks) if Dialect[:cookbooks_have_ohai_plugins]
      %i[load_attributes load_resources load_definitions].each { |phase| cookbooks.each { |cookbook| send(phase, cookbook) } }
      recipes.each { |recipe| include_recipe(recipe, @run_context) }
    end

    def include_recipe(name, run_context)
      return false if loaded_recipe?(name)

      cookbook, recipe, path = locate(name)
      @recipes["#{cookbook}::#{recipe}"] = true
      run_context.node.loaded_recipe(cookbook, recipe)
      Chef::Recipe.new(cookbook, recipe, run_context).tap do |context|
        path.end_with?('.rb') ? context.from_file(path) : DataRecipe.new(path).declare_in(context)
      end
    end

    def loaded_recipes
      @recipes.keys
    end

    def loaded_attributes
      @attribute_files.values
    end

    def loaded_recipe?(name)
      @recipes.key?(split(name).join('::'))
    end

    def include_attribute(name)
      cookbook, file = split(name)
      path = @cookbooks.fetch(cookbook, "include_attribute #{name}").attribute_files[file]
      raise Chef::Exceptions::AttributeNotFound, "the cookbook #{cookbook} has no attributes/#{file}.rb" unless path

      load_attribute_file("#{cookbook}::#{file}", path)
    end

    private

    def split(name)
      cookbook, part = name.to_s.split('::', 2)
      [cookbook, part || 'default']
    end

    def locate(name)
      cookbook, recipe = split(name)
      path = @cookbooks.fetch(cookbook, "the recipe #{name}").recipe_file(recipe)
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

    def prepare(cookbooks)
      cookbooks.each { |cookbook| cookbook.metadata.check_dialect(cookbook.name) } if Dialect[:metadata_limits_chef]
      return if Chef::Config[:skip_gem_metadata_installation] || cookbooks.all? { |cookbook| cookbook.metadata.gems.empty? }

      MetadataGems.install(cookbooks, @run_context)
    end

    def load_libraries(cookbook)
      $LOAD_PATH.unshift(*cookbook.library_folders) unless cookbook.metadata.eager_load_libraries == true
      cookbook.eager_libraries.each do |path|
        OldKeywords.watch if Dialect[:hashes_pass_as_keywords]
        Kernel.require(path)
      end
    end

    def run_ohai_plugins(cookbooks)
      paths = cookbooks.flat_map { |cookbook| cookbook.ruby_files('ohai', nested: true) }
      return if paths.empty?

      Ohai::System.cookbook_plugins = paths
      @run_context.node.attributes.replace_facts(Ohai::System.new.run_plugins)
    end

    def load_attributes(cookbook)
      cookbook.attribute_files.each { |file, path| load_attribute_file("#{cookbook.name}::#{file}", path) }
    end

    def load_attribute_file(name, path)
      return if @attribute_files[path]

      @attribute_files[path] = name
      @run_context.node.from_file(path)
    end

    def load_resources(cookbook)
      cookbook.class_files('providers').each { |path| Chef::Provider::LWRPBase.build_from_file(type_name(cookbook, path), path) }
      cookbook.class_files('resources').each { |path| Chef::Resource::LWRPBase.build_from_file(type_name(cookbook, path), path) }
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
