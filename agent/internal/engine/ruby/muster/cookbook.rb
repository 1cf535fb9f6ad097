# frozen_string_literal: true

module Muster
  # One cookbook, overlaid file by file from one or more folders. The later folder wins.
  class Cookbook
    COOKBOOK_SEGMENTS = %i[resources providers recipes definitions libraries attributes files templates].freeze

    attr_reader :name

    def initialize(name, folders)
      @name = name
      @folders = folders.reverse
      @segments = {}
    end

    def metadata
      @metadata ||= Metadata.read(find('metadata.rb'), find('metadata.json'))
    end

    def version
      metadata.version
    end

    def root_dir
      @folders.first
    end

    # The full paths of all the files under a folder such as templates.
    def segment_filenames(segment)
      @segments[segment.to_s] ||= @folders.flat_map { |folder| Dir.chdir(folder) { Dir.glob("#{segment}/**/*") } }
                                          .uniq.sort.map { |relative| find(relative) }.compact
    end

    { file: :files, template: :templates, recipe: :recipes, library: :libraries, attribute: :attributes }.each do |kind, segment|
      define_method("#{kind}_filenames") { segment_filenames(segment) }
    end

    # The files of each folder, as Chef's server listed them.
    def manifest
      COOKBOOK_SEGMENTS.each_with_object(Mash.new) do |segment, all|
        all[segment] = segment_filenames(segment).map do |file|
          path = @folders.map { |folder| file.sub("#{folder}/", '') }.min_by(&:size)
          { 'name' => File.basename(path), 'path' => path }
        end
      end
    end

    def preferred_filename_on_disk_location(node, segment, source, _current_path = nil)
      source_for(node, segment.to_s, source)
    end

    # The full path of one of the cookbook's files, or nil.
    def find(relative)
      @folders.each do |folder|
        path = "#{folder}/#{relative}"
        return path if File.file?(path)
      end
      nil
    end

    # The Ruby files of a folder such as libraries, in order of name.
    def ruby_files(segment, nested: false)
      folders = @folders.map { |folder| "#{folder}/#{segment}" }.select { |folder| File.directory?(folder) }
      names = folders.flat_map { |folder| Dir.entries(folder).select { |entry| entry.end_with?('.rb') && !entry.start_with?('.') } }
      names += folders.flat_map { |folder| Dir.chdir(folder) { Dir.glob('*/**/*.rb') } } if nested
      names.uniq.sort.map { |entry| find("#{segment}/#{entry}") }.compact
    end

    def recipe_file(recipe)
      stems = [*('recipe' if recipe == 'default' && Dialect[:root_aliases]), "recipes/#{recipe}"]
      found = Dialect[:recipe_extensions].product(stems).map { |extension, stem| find("#{stem}.#{extension}") }.compact
      return found.first unless found.first&.end_with?('.yml') && found.any? { |path| path.end_with?('.yaml') }

      raise Chef::Exceptions::AmbiguousYAMLFile, "the cookbook #{name} has both #{recipe}.yml and #{recipe}.yaml: remove one"
    end

    # The attribute files by name, in the order in which they load.
    def attribute_files
      files = ruby_files('attributes').map { |path| [File.basename(path, '.rb'), path] }.to_h
      default = (find('attributes.rb') if Dialect[:root_aliases]) || files['default']
      default ? { 'default' => default }.merge(files) { |_, first, _| first } : files
    end

    # The files of resources/ or providers/ that are each a class.
    def class_files(segment)
      return ruby_files(segment) unless Dialect[:partials]

      ruby_files(segment, nested: true).reject { |path| File.basename(path).start_with?('_') }
    end

    def library_folders
      @folders.map { |folder| "#{folder}/libraries" }
    end

    # The libraries that load without a require.
    def eager_libraries
      all = ruby_files('libraries', nested: Dialect[:nested_libraries])
      wanted = metadata.eager_load_libraries
      return all if wanted == true

      Array(wanted || nil).product(library_folders).flat_map do |pattern, folder|
        all.select { |path| File.fnmatch?(pattern, path.sub("#{folder}/", ''), File::FNM_PATHNAME | File::FNM_EXTGLOB) }
      end
    end

    # The variant of a template or file that suits the node best. Sources may be a list of choices.
    def source_for(node, segment, sources)
      candidates = Array(sources).flat_map { |source| variants(node).map { |variant| File.join(segment, variant, source) } }
      candidates.each do |candidate|
        path = find(candidate)
        return path if path
      end
      raise Chef::Exceptions::FileNotFound, "the cookbook #{name} has no #{segment}/default/#{Array(sources).last}"
    end

    # The layers of the variant of a folder that suits the node best. The first wins.
    def folders_for(node, segment, source)
      layers = variants(node).map { |variant| @folders.map { |folder| File.join(folder, segment, variant, source) } }
      found = layers.map { |paths| paths.select { |path| File.directory?(path) } }.find(&:any?)
      found || raise(Chef::Exceptions::FileNotFound, "the cookbook #{name} has no folder #{segment}/default/#{source}")
    end

    private

    def variants(node)
      parts = node['platform_version'].to_s.split('.')
      versions = parts.size.downto(1).map { |count| "#{node['platform']}-#{parts.first(count).join('.')}" }
      ["host-#{node['fqdn']}", *versions, node['platform'].to_s, 'default', *('' if Dialect[:sources_outside_default_folder])]
    end
  end
end
