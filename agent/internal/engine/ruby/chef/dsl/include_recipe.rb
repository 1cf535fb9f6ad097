# frozen_string_literal: true

class Chef
  module DSL
    # The includer has run_context and cookbook_name.
    module IncludeRecipe
      def include_recipe(*names)
        run_context.include_recipe(names.flatten.map { |name| name.to_s.sub(/\A(?=::)/) { cookbook_name.to_s } })
      end
      alias require_recipe include_recipe
    end
  end
end
