# frozen_string_literal: true

class Chef
  # Finds the class behind a word in a recipe.
  module ResourceResolver
    def self.resolve(word, options = {})
      Muster::ResourceType.find(word.to_sym, options[:node] || Chef.node)
    end
  end
end
