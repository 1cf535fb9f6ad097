# frozen_string_literal: true

class Chef
  class Resource
    # The SELinux type of a port.
    class SelinuxPort < Resource
      actions :manage, :addormodify, :add, :modify, :delete
      default_action :manage

      property :port, [Integer, String], name_property: true, regex: /\A\d+(-\d+)?\z/
      property :protocol, String, equal_to: %w[tcp udp]
      property :secontext, String, regex: /\A\w[\w.-]*\z/
    end
  end
end
