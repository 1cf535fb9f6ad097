# frozen_string_literal: true

module Muster
  # A recipe in YAML or JSON: under `resources`, a list in which each has a type, a name and properties.
  class DataRecipe
    def initialize(path)
      @path = path
    end

    def declare_in(recipe)
      entries.each do |entry|
        place = "#{@path}:1"
        recipe.declare_resource(entry['type'].to_sym, entry['name']) do
          self.source_line = place
          entry.each { |property, value| public_send(property, value) unless %w[type name].include?(property) }
        end
      end
    end

    private

    def entries
      document = @path.end_with?('.json') ? Source.read_json(@path) : read_yaml
      list = document['resources'] if document.is_a?(Hash)
      refuse('must have a list under the key resources') unless list.is_a?(Array)
      bad = list.index { |entry| !entry.is_a?(Hash) || !entry['type'].is_a?(String) }
      bad ? refuse("has no type for resource #{bad + 1}") : list
    end

    def read_yaml
      require 'yaml'
      text = Source.read(@path)
      refuse('has several documents, and may have only one') if YAML.parse_stream(text).children.size > 1
      YAML.safe_load(text, permitted_classes: [Symbol], aliases: true)
    rescue Psych::SyntaxError => e
      refuse("is not valid YAML, at line #{e.line}: #{e.problem}")
    end

    def refuse(complaint)
      raise Chef::Exceptions::ValidationFailed, "the recipe #{Source.relative(@path)} #{complaint}"
    end
  end
end
