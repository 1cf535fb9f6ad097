# frozen_string_literal: true

class Chef
  CookbookVersion = Muster::Cookbook
end
