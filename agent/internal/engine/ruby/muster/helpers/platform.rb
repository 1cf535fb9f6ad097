# frozen_string_literal: true

module Muster
  module Helpers
    # The helpers that ask for the platform, its family and version, the kernel and the processor.
    module Platform
      extend Questions
      extend self # rubocop:disable Style/ModuleFunction

      # For these platforms the short name asks for the family.
      families = %w[aix amazon arch debian fedora freebsd gentoo netbsd openbsd smartos solaris2 suse windows]
      questions_on('platform', (families + %w[dragonfly slackware]).map { |name| ["#{name}_platform", name] }.to_h)
      questions_on('platform', %w[almalinux centos clearos linuxmint omnios openindiana oracle raspbian redhat rocky scientific ubuntu]
                                 .map { |name| [[name, "#{name}_platform"], name] }.to_h)
      questions_on('platform', %w[mint linux_mint] => 'linuxmint', %w[redhat_enterprise redhat_enterprise_linux] => 'redhat',
                               'oracle_linux' => 'oracle', 'scientific_linux' => 'scientific', 'rocky_linux' => 'rocky',
                               %w[macos_platform mac_os_x_platform] => 'mac_os_x',
                               %w[opensuse opensuse_platform opensuseleap_platform leap_platform] => %w[opensuse opensuseleap])
      question(:centos_stream, :centos_stream_platform) { |host| host.dig('os_release', 'name') == 'CentOS Stream' }

      questions_on('platform_family', (families + %w[dragonflybsd rhel]).map { |name| [name, name] }.to_h)
      questions_on('platform_family', 'el' => 'rhel', 'amazon_linux' => 'amazon', 'arch_linux' => 'arch', 'solaris' => 'solaris2',
                                      %w[macos mac osx mac_os_x] => 'mac_os_x', 'redhat_based' => %w[rhel fedora],
                                      'fedora_derived' => %w[rhel fedora amazon], 'rpm_based' => %w[rhel fedora amazon suse],
                                      'solaris_based' => %w[solaris2 smartos omnios openindiana],
                                      'bsd_based' => %w[netbsd freebsd openbsd dragonflybsd])
      (6..10).each { |n| question("rhel#{n}") { |host| host['platform_family'] == 'rhel' && host['platform_version'].to_i == n } }
      question(:windows_ruby, :macos_ruby, :windows_server, :windows_server_core, :windows_workstation) { false }

      questions_on('os', 'linux' => 'linux', 'darwin' => 'darwin')

      wide = %w[amd64 x86_64 ppc64 ppc64le s390x ia64 sparc64 aarch64 arch64 arm64 sun4v sun4u]
      question(:_64_bit) { |host| wide.include?(host.dig('kernel', 'machine')) }
      question(:_32_bit) { |host| !wide.include?(host.dig('kernel', 'machine')) }
      questions_on('kernel', 'machine', 'intel' => %w[i86pc i386 x86_64 amd64 i686], 'i386' => %w[i86pc i386 i686],
                                        'arm' => %w[armv6l armv7l armhf aarch64 arm64 arch64], 'armhf' => %w[armv6l armv7l armhf],
                                        'sparc' => %w[sun4u sun4v], **%i[ppc64 ppc64le powerpc s390 s390x].map { |m| [m, m.to_s] }.to_h)

      def platform_version(host = nil)
        Chef::VersionString.new((host || Chef.node)['platform_version'])
      end
    end
  end
end
