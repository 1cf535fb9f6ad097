# frozen_string_literal: true

class Chef
  module Mixin
    # Cookbooks that also serve macOS include this as they load.
    module HomebrewUser
      Muster::Unsupported.define_methods(self, %i[find_homebrew_uid], Muster::Unsupported::MACOS)
    end
  end
end
