# frozen_string_literal: true

class Chef
  module Mixin
    # Chef 10's name for include_recipe.
    LanguageIncludeRecipe = Chef::DSL::IncludeRecipe
  end
end
