# frozen_string_literal: true

module Muster
  # What remote_file and http_request both tell their providers.
  module Web
    class << self
      def properties(headers)
        {
          headers: {}.update(headers).transform_values(&:to_s), trust: trust,
          http_proxy: proxy('http'), https_proxy: proxy('https'), no_proxy: setting('no_proxy'),
          http_retry_count: Chef::Config[:http_retry_count].to_i, http_retry_delay: Chef::Config[:http_retry_delay].to_f,
          rest_timeout: Chef::Config[:rest_timeout].to_f
        }
      end

      # Sends the block's requests through another proxy.
      def through(proxy)
        before = %i[http_proxy https_proxy].map { |name| [name, Chef::Config[name]] }
        before.each { |name, _| Chef::Config[name] = proxy } if proxy
        yield
      ensure
        before.each { |name, value| Chef::Config[name] = value }
      end

      private

      def setting(name)
        (Chef::Config[name.to_sym] || ENV[name] || ENV.fetch(name.upcase, nil)).to_s
      end

      def proxy(scheme)
        { url: setting("#{scheme}_proxy"), user: setting("#{scheme}_proxy_user"), password: setting("#{scheme}_proxy_pass") }
      end

      def trust
        {
          authorities: paths(Chef::Config[:ssl_ca_file], Chef::Config[:ssl_ca_path]),
          optional_authorities: paths(Chef::Config[:trusted_certs_dir], ENV['SSL_CERT_FILE'], *ENV['SSL_CERT_DIR'].to_s.split(':')),
          unverified: Chef::Config[:ssl_verify_mode].to_s == 'verify_none',
          client_cert: paths(Chef::Config[:ssl_client_cert]).first, client_key: paths(Chef::Config[:ssl_client_key]).first
        }
      end

      def paths(*given)
        given.map(&:to_s).reject(&:empty?).map { |path| File.expand_path(path) }
      end
    end
  end
end
