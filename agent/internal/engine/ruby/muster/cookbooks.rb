# frozen_string_literal: true

module Muster
  # All the cookbooks in the cookbook paths. Each is read only when the run needs it.
  class Cookbooks
    include Enumerable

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
    alias has_key? key?

    def keys
      @roots.flat_map { |root| folders_in(root) }.map { |folder| File.basename(folder) }.uniq
    end

    def values
      keys.map { |name| self[name] }
    end

    def each(&block)
      keys.zip(values).each(&block)
    end

    def fetch(name, needed_by)
      self[name] || raise(Chef::Exceptions::CookbookNotFound, "#{needed_by} needs the cookbook #{name}, which is not in the cookbooks")
    end

    private

    def folders_in(root)
      Dir.entries(root).reject { |entry| entry.start_with?('.') }.sort.map { |entry| "#{root}/#{entry}" }
         .select { |path| File.directory?(path) }
    end

    def by_folder(name)
      folders = @roots.map { |root| "#{root}/#{name}" }.select { |folder| File.directory?(folder) }
      Cookbook.new(name, folders) unless name.empty? || folders.empty?
    end

    def by_metadata(name)
      folders = @roots.flat_map { |root| folders_in(root) }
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
