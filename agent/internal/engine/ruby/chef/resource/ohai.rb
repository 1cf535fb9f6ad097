# frozen_string_literal: true

class Chef
  class Resource
    # A fresh look at the host's facts, with those of the cookbooks' plugins.
    class Ohai < Resource
      actions :reload
      default_action :reload

      property :plugin, [String, Symbol, Array], doc: 'the one fact to gather again, such as etc'
    end
  end
end
