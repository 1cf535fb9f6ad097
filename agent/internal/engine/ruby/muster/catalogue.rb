# frozen_string_literal: true

module Muster
  # Which of the built-in resources the dialect has. One that it lacks leaves its word and its constants to the cookbooks.
  module Catalogue
    LATER = %w[alternatives apt_preference archive_file build_essential chef_handler chef_sleep cron_access cron_d cron_manage hostname
               kernel_module locale notify_group ohai_hint openssl_dhparam openssl_ec_private_key openssl_ec_public_key openssl_rsa_key
               openssl_rsa_private_key openssl_rsa_public_key openssl_x509 openssl_x509_certificate openssl_x509_crl openssl_x509_request
               selinux_boolean selinux_fcontext selinux_install selinux_module selinux_permissive selinux_port selinux_state
               ssh_known_hosts_entry sudo swap_file sysctl sysctl_param timezone user_ulimit].freeze
    EARLIER = %w[deploy deploy_branch deploy_revision easy_install_package erl_call timestamped_deploy].freeze

    class << self
      def lacking
        (Dialect[:later_resources] ? [] : LATER) + (Dialect[:earlier_resources] ? [] : EARLIER)
      end

      # Must come before Chef::Resource and Chef::Provider are first used.
      def apply
        %w[chef/resource chef/provider].each { |folder| Loader.withdraw(folder, lacking) }
      end
    end
  end
end
