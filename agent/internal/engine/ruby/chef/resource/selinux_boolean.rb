# frozen_string_literal: true

class Chef
  class Resource
    # A switch of the SELinux policy.
    class SelinuxBoolean < Resource
      STATES = { 'true' => 'on', '1' => 'on', 'false' => 'off', '0' => 'off' }.freeze

      default_action :set

      property :boolean, String, name_property: true, regex: /\A\w[\w.-]*\z/
      property :value, String, equal_to: %w[on off], coerce: proc { |given| STATES.fetch(given.to_s, given.to_s) }
      property :persistent, BOOLEAN, default: true
    end
  end
end
