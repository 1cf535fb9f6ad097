# frozen_string_literal: true

class Chef
  class Resource
    # A choice among programs for one link.
    class Alternatives < Resource
      actions :install, :set, :remove, :auto, :refresh
      default_action :install

      property :link_name, String, name_property: true, regex: %r{\A[^-/\s][^/\s]*\z}
      property :link, String, default: proc { "/usr/bin/#{link_name}" }, regex: %r{\A/}
      property :path, String, regex: %r{\A/}, doc: 'the program'
      property :priority, Integer, coerce: proc { |given| given.is_a?(String) ? Integer(given, 10) : given }
    end
  end
end
