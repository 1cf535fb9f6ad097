# frozen_string_literal: true

module Muster
  # All the cookbooks in the cookbook paths. Each is read only when the run needs it.
  class Cookbooks
    def initialize(paths)
      @roots = Array(paths).flatten.map { |path| File.expand_path(path) }.select { |path| File.directory?(path) }
      @roots.map! { |path| File.realpath(path) }
      Source.roots = @roots.map { |path| "#{path}/" }
      @found = {}
    end

    def [](name)
      name = name.to_s
      @found[name] ||= by_folder(name) || by_metadata(name)
    end

    def key?(name)
      !self[name].nil?
    end

    def fetch(name, needed_by)
      self[name] || raise(Chef::Exceptions::CookbookNotFound, "#{needed_by} needs the cookbook #{name}, which is not in the cookbooks")
    end

    private

    def by_folder(name)
      folders = @roots.map { |root| "#{root}/#{name}" }.select { |folder| File.directory?(folder) }
      Cookbook.new(name, folders) unless name.empty? || folders.empty?
    end

    def by_metadata(name)
      folders = @roots.flat_map { |root| Dir.entries(root).grep_v(/\A\./).sort.map { |entry| "#{root}/#{entry}" } }
      folders.select! { |folder| named?(folder, name) }
      Cookbook.new(name, folders) unless folders.empty?
    end

    # Broken metadata in a cookbook that the run does not use must not hide the real error.
    def named?(folder, name)
      Cookbook.new(name, [folder]).metadata.name == name
    rescue StandardError, ScriptError
      false
    end
  end
end
