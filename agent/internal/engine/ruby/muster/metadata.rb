# frozen_string_literal: true

module Muster
  # A cookbook's metadata. Only its name, version and dependencies bear on a run; the rest describes it.
  class Metadata
    include Chef::Mixin::FromFile

    attr_reader :dependencies

    def self.read(ruby_path, json_path)
      metadata = new
      if ruby_path
        metadata.from_file(ruby_path)
      elsif json_path
        metadata.from_hash(Source.read_json(json_path))
      end
      metadata
    end

    def initialize
      @name = nil
      @version = '0.0.0'
      @dependencies = {}
    end

    def from_hash(fields)
      name fields['name']
      version fields['version']
      @dependencies.update(fields['dependencies'] || {})
    end

    def name(value = nil)
      value ? @name = value.to_s : @name
    end

    def version(value = nil)
      value ? @version = value.to_s : @version
    end

    def depends(cookbook, constraint = '>= 0.0.0', *)
      @dependencies[cookbook.to_s] = constraint
    end

    def gem(name, *)
      Chef::Log.warn("The metadata of #{@name} asks for the gem #{name}, which Muster does not install")
    end

    def method_missing(*); end

    def respond_to_missing?(name, _include_private)
      !name.to_s.start_with?('to_')
    end
  end
end
