# frozen_string_literal: true

module Muster
  module Helpers
    # The helpers that ask for the cloud, the hypervisor and the container.
    module Hosting
      extend Questions
      extend self # rubocop:disable Style/ModuleFunction

      question(:cloud) { |host| host['cloud'] }
      %w[alibaba azure digital_ocean ec2 eucalyptus gce linode oci openstack rackspace softlayer].each do |cloud|
        question(cloud) { |host| host.key?(cloud) }
      end
      alias digitalocean? digital_ocean?
      alias euca? eucalyptus?

      %w[hyperv kvm lxc openvz parallels vbox vmware].each do |system|
        { system => 'guest', "#{system}_host" => 'host' }.each do |name, role|
          question(name) { |host| host.dig('virtualization', 'system') == system && host.dig('virtualization', 'role') == role }
        end
      end
      questions_on('virtualization', 'role', %w[guest virtual] => 'guest', 'hypervisor' => 'host')
      questions_on('vmware', 'host', 'type', 'vmware_desktop' => 'vmware_desktop', 'vmware_vsphere' => 'vmware_vsphere')
      question(:physical) { |host| host.dig('virtualization', 'role') != 'guest' }
      question(:docker) { |host| host.dig('virtualization', 'systems', 'docker') == 'guest' }
      question(:vagrant_key) { |host| host.key?('vagrant') }
      question(:vagrant_domain) { |host| host['domain'].to_s.include?('vagrantup.com') }
      question(:vagrant_user) { |host| host.dig('etc', 'passwd', 'vagrant') }
      question(:vagrant) { |host| vagrant_key?(host) || vagrant_domain?(host) || vagrant_user?(host) }
    end
  end
end
