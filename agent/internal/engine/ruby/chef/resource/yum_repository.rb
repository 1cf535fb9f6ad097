# frozen_string_literal: true

class Chef
  class Resource
    # A file in /etc/yum.repos.d.
    class YumRepository < Resource
      SWITCHES = %i[enabled enablegroups fastestmirror_enabled gpgcheck keepalive repo_gpgcheck report_instanceid skip_if_unavailable
                    ssl_check_cert_permissions sslverify].freeze
      TEXTS = %i[cost exclude failovermethod http_caching include_config includepkgs max_retries metadata_expire metalink mirror_expire
                 mirrorlist mirrorlist_expire password priority proxy proxy_password proxy_username sslcacert sslclientcert sslclientkey
                 throttle timeout username].freeze

      actions :create, :add, :delete, :remove, :makecache
      default_action :create

      property :repositoryid, String, name_property: true, regex: %r{\A[^/\s]+\z}
      property :description, String, default: 'Yum Repository'
      property :baseurl, [String, Array]
      property :gpgkey, [String, Array]
      SWITCHES.each { |name| property name, BOOLEAN, default: %i[enabled gpgcheck].include?(name) || nil }
      TEXTS.each { |name| property name, [String, Integer] }
      property :options, Hash, default: {}, doc: 'more settings, by their names in the file'
      property :mode, [String, Integer], default: '0644'
      property :source, String, doc: 'a template to use instead, which gets the resource as @config'
      property :clean_metadata, BOOLEAN, default: true
      property :clean_headers, BOOLEAN, default: false
      property :make_cache, BOOLEAN, default: true
      if Muster::Dialect[:yum_repository_reposdir]
        property :reposdir, String, default: '/etc/yum.repos.d/'
        property :makecache_fast, BOOLEAN, default: false, doc: 'fetch only the data that is needed, as dnf always does'
      end
      alias url baseurl
      alias keyurl gpgkey
      alias mirrorexpire mirror_expire
    end
  end
end
