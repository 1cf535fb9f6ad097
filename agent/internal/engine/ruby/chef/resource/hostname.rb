# frozen_string_literal: true

class Chef
  class Resource
    # The host's name, and its line in /etc/hosts.
    class Hostname < Resource
      include Muster::ForeignProperties

      NAME = /\A\w[\w.-]*\z/.freeze

      actions :set
      default_action :set

      property :hostname, String, name_property: true, regex: NAME
      property :fqdn, String, regex: NAME
      property :ipaddress, [String, false], default: proc { node['ipaddress'] }, regex: /\A([\h.:]+|false)\z/,
                                            doc: 'false leaves /etc/hosts alone'
      property :aliases, Array, callbacks: { 'must be host names' => ->(names) { names.all? { |name| NAME.match?(name) } } }
      property :compile_time, BOOLEAN, default: true
      property :windows_reboot, BOOLEAN, default: true, doc: 'is for Windows, and has no effect'
      foreign_properties 'Windows', :domain_user, :domain_password
    end
  end
end
