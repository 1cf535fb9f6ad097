# frozen_string_literal: true

module Muster
  # What a package resource would install, for cookbooks that look before they let it act.
  module PackageVersions
    extend Chef::Mixin::ShellOut

    class << self
      # Yields each package's name, and its wanted, installed and candidate versions. Any version may be nil.
      def each(resource)
        installed = Host.call('fact', 'packages')
        Array(resource.package_name).zip(Array(resource.version)) do |name, wanted|
          current = installed[name]&.values_at('version', 'release')&.compact&.join('-')
          yield name, wanted, current, resource.node['platform_family'] == 'debian' ? apt_candidate(name) : yum_candidate(name)
        end
      end

      private

      def apt_candidate(name)
        shell_out!('apt-cache', 'policy', name).stdout[/^#{Regexp.escape(name)}:\n.*\n\s*Candidate: (\d\S*)/, 1]
      end

      # yum lists the installed version, and then a newer one if there is any.
      def yum_candidate(name)
        shell_out('yum', '-q', 'list', name).stdout.scan(/^#{Regexp.escape(name)}\.\w+\s+(?:\d+:)?(\S+)/).flatten.last
      end
    end
  end
end
