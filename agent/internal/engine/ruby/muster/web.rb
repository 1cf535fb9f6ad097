# frozen_string_literal: true

module Muster
  # What remote_file and http_request both tell their providers.
  module Web
    def self.properties(headers)
      proxies = %w[http_proxy https_proxy no_proxy].map do |name|
        [name, (Chef::Config[name.to_sym] || ENV[name] || ENV.fetch(name.upcase, nil)).to_s]
      end
      proxies.to_h.update(headers: {}.update(headers).transform_values(&:to_s))
    end
  end
end
