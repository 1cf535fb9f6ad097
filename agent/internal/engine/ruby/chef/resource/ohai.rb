# frozen_string_literal: true

class Chef
  class Resource
    # A fresh look at the host's facts, with those of the cookbooks' plugins.
    class Ohai < Resource
      actions :reload
      default_action :reload

      property :name, String, default: '' if Muster::Dialect[:nameless_resources]
      property :plugin, [String, Symbol, Array], doc: 'the one fact to gather again, such as etc'
    end
  end
end
