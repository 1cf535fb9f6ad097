# frozen_string_literal: true

class Chef
  module Mixin
    # Chef 10's name for the words that declare resources.
    RecipeDefinitionDSLCore = Chef::DSL::Recipe
  end
end
