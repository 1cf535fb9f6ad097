# frozen_string_literal: true

class Chef
  class Resource
    # A handler for the end of this run.
    class ChefHandler < Resource
      actions :enable, :disable
      default_action :enable

      property :class_name, String, name_property: true
      property :source, String, doc: 'the file that defines the class'
      property :arguments, [Array, Hash], default: []
      property :type, Hash, default: { report: true, exception: true }
      alias supports type
    end
  end
end
