# frozen_string_literal: true

class Chef
  # The run's settings. solo.rb is evaluated here, where `name value` sets one. Cookbooks may add their own.
  module Config
    extend Chef::Mixin::FromFile

    home = Process.euid.zero? ? '/var/chef' : File.join(ENV['HOME'] || '/', '.chef')
    etc = Process.euid.zero? ? '/etc/chef' : home
    @values = {
      cookbook_path: ["#{home}/cookbooks"], data_bag_path: "#{home}/data_bags", role_path: "#{home}/roles",
      file_cache_path: "#{home}/cache", file_backup_path: "#{home}/backup",
      trusted_certs_dir: "#{etc}/trusted_certs", ssl_verify_mode: :verify_peer,
      http_retry_count: 5, http_retry_delay: 5, enable_selinux_file_permission_fixup: true,
      log_level: :info, why_run: false, report_handlers: [], exception_handlers: [], start_handlers: [], event_handlers: [],
      config_file: "#{etc}/client.rb", config_dir: etc, cache_path: home, encrypted_data_bag_secret: "#{etc}/encrypted_data_bag_secret",
      no_lazy_load: true, resource_cloning: true, resource_unified_mode_default: true
    }

    class << self
      def [](name)
        @values[name.to_sym]
      end

      def []=(name, value)
        @values[name.to_sym] = value
      end

      def key?(name)
        @values.key?(name.to_sym)
      end
      alias has_key? key?

      def fetch(name, *fallback, &block)
        @values.fetch(name.to_sym, *fallback, &block)
      end

      def ohai
        ::Ohai::Config.ohai
      end

      def platform_specific_path(path)
        path
      end

      def method_missing(name, *values)
        return self[name] if values.empty?

        self[name.to_s.chomp('=')] = values.size > 1 ? values : values.first
      end

      def respond_to_missing?(name, _include_private)
        key?(name)
      end
    end
  end
end
