# frozen_string_literal: true

class Chef
  class Resource
    # A pin in /etc/apt/preferences.d. It does nothing on a host without apt.
    class AptPreference < Resource
      actions :add, :remove
      default_action :add

      property :package_name, String, name_property: true, regex: /\A[\w.*+:-]+\z/
      property :glob, String, doc: 'pin these packages instead'
      property :pin, String
      property :pin_priority, [String, Integer], regex: /\A-?\d+\z/
    end
  end
end
