# frozen_string_literal: true

class Chef
  class Resource
    # A file in /etc/apt/sources.list.d, and its keys. It does nothing on a host without apt.
    class AptRepository < Resource
      actions :add, :remove
      default_action :add

      property :repo_name, String, name_property: true, regex: %r{\A[^/]+\z}
      property :uri, String, doc: 'a URL, or ppa:OWNER/NAME'
      property :distribution, [String, false], default: proc { node['lsb'] && node['lsb']['codename'] }
      property :components, [Array, String], default: []
      property :arch, [String, false]
      property :trusted, BOOLEAN, default: false
      property :deb_src, BOOLEAN, default: false
      property :key, [String, Array, false], doc: 'a URL, a cookbook file, or an id on the keyserver'
      property :keyserver, [String, false], default: 'keyserver.ubuntu.com'
      property :key_proxy, [String, false], doc: 'the proxy through which keys are fetched'
      property :cookbook, [String, false], doc: "where the key's file is"
      property :cache_rebuild, BOOLEAN, default: true

      if Muster::Dialect[:apt_repository_signed_by]
        property :options, [String, Array], default: [], coerce: proc { |given| Array(given) }, doc: 'more settings, such as lang=en'
        property :signed_by, [String, true, false], default: true, doc: 'a keyring or a fingerprint; true means the key'
      end
    end
  end
end
