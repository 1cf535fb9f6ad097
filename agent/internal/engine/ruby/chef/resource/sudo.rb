# frozen_string_literal: true

class Chef
  class Resource
    # Rules in a file of their own under /etc/sudoers.d.
    class Sudo < Resource
      LIST = proc { |given| given.is_a?(String) ? given.split(/\s*,\s*/) : given }

      actions :create, :delete, :install, :remove
      default_action :create

      property :filename, String, name_property: true, regex: %r{\A[^/]+\z}
      property :users, Array, default: [], coerce: LIST
      property :groups, Array, default: [], coerce: proc { |given| LIST.call(given).map { |name| name.to_s.sub(/\A%?/, '%') } }
      property :commands, Array, default: ['ALL']
      property :host, String, default: 'ALL'
      property :runas, String, default: 'ALL'
      %i[nopasswd noexec setenv].each { |tag| property tag, BOOLEAN, default: false }
      %i[defaults env_keep_add env_keep_subtract].each { |list| property list, Array, default: [] }
      property :command_aliases, Array, default: [], doc: 'hashes of name and command_list'
      property :template, String, doc: 'a template to use instead'
      property :variables, Hash, doc: 'for the template'
      property :visudo_binary, String, default: '/usr/sbin/visudo'
      property :config_prefix, String, default: '/etc'
      alias user users
      alias group groups
    end
  end
end
