# frozen_string_literal: true

class Chef
  Property = Muster::Property
end
