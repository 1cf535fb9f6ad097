# frozen_string_literal: true

module Muster
  module Helpers
    # The helpers that ask for init systems. A cookbook includes them where it needs them.
    module Service
      extend Questions
      extend self # rubocop:disable Style/ModuleFunction

      { debianrcd: :debian, invokercd: :invokercd, upstart: :upstart, insserv: :insserv, redhatrcd: :redhat }.each do |name, system|
        question(name) { Chef::Platform::ServiceHelpers.service_resource_providers.include?(system) }
      end

      def service_script_exist?(system, service)
        Chef::Platform::ServiceHelpers.config_for_service(service).include?(system)
      end
    end
  end
end
