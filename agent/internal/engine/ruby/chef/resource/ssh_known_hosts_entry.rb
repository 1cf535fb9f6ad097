# frozen_string_literal: true

class Chef
  class Resource
    # A host's key in a known_hosts file.
    class SshKnownHostsEntry < Resource
      actions :create, :flush
      default_action :create

      property :host, String, name_property: true
      property :key, String, doc: 'ssh-keyscan asks the host unless set'
      property :key_type, String, default: 'rsa', regex: /\A\w[\w@.,-]*\z/
      property :port, Integer, default: 22
      property :timeout, Integer, default: 30
      property :hash_entries, BOOLEAN, default: false
      property :file_location, String, default: '/etc/ssh/ssh_known_hosts'
      property :owner, [String, Integer], default: 'root'
      property :group, [String, Integer], default: 'root'
      property :mode, [String, Integer], default: '0644'
    end
  end
end
