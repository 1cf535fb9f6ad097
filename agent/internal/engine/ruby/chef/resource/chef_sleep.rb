# frozen_string_literal: true

class Chef
  class Resource
    # A pause in the run.
    class ChefSleep < Resource
      actions :sleep
      default_action :sleep

      property :seconds, [String, Integer], name_property: true, regex: /\A\d+\z/
    end
  end
end
