# frozen_string_literal: true

module Muster
  # The owner, group and mode of files, folders and links.
  module FileAccess
    VALID_MODE = lambda do |mode|
      mode.is_a?(Integer) ? mode.between?(0, 0o7777) : mode.match?(/\A0*[0-7]{1,4}\z/)
    end

    def self.included(resource)
      resource.property :owner, [String, Integer]
      resource.property :group, [String, Integer]
      resource.property :mode, [String, Integer], callbacks: { "must be octal, such as '0644'" => VALID_MODE }
      resource.send(:alias_method, :user, :owner)
    end
  end
end
