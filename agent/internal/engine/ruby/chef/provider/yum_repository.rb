# frozen_string_literal: true

class Chef
  class Provider
    # Writes a .repo file, and refreshes yum's cache of it when it changes.
    class YumRepository < Provider
      include Muster::PackageTools

      NAMES_IN_FILE = { include_config: :include, max_retries: :retries }.freeze

      def acts_on_every_run?
        action == :makecache
      end

      # Before 18, a property that takes the resource's name is checked only when it is set.
      def define_resource_requirements
        new_resource.repositoryid(new_resource.repositoryid) if new_resource.repositoryid.include?('/')
      end

      def action_create
        return unless write

        yum('clean', 'metadata') if new_resource.clean_metadata || new_resource.clean_headers
        action_makecache if new_resource.make_cache && new_resource.enabled
      end
      alias action_add action_create

      # The cache goes first, while yum still knows the repository.
      def action_delete
        return unless ::File.exist?(path)

        yum('clean', 'all')
        converge_part(Chef::Resource::File, path, :delete)
      end
      alias action_remove action_delete

      def action_makecache
        yum('makecache', *('fast' if Muster::Dialect[:yum_repository_reposdir] && new_resource.makecache_fast && !dnf?))
      end

      private

      def path
        ::File.join(Muster::Dialect[:yum_repository_reposdir] ? new_resource.reposdir : '/etc/yum.repos.d',
                    "#{new_resource.repositoryid}.repo")
      end

      def write
        common = { mode: new_resource.mode, sensitive: [new_resource.sensitive, new_resource.password, new_resource.proxy_password].any? }
        return converge_part(Chef::Resource::File, path, :create, common.update(content: content)) unless new_resource.source

        common.update(source: new_resource.source, variables: { config: new_resource })
        converge_part(Chef::Resource::Template, path, :create, common)
      end

      def content
        names = (%i[baseurl gpgkey] + Chef::Resource::YumRepository::SWITCHES + Chef::Resource::YumRepository::TEXTS).sort
        settings = names.map { |name| [NAMES_IN_FILE.fetch(name, name), new_resource.public_send(name)] } + new_resource.options.to_a
        lines = settings.reject { |_, value| value.nil? }.map { |name, value| "#{name}=#{text(value)}\n" }
        "[#{new_resource.repositoryid}]\nname=#{new_resource.description}\n#{lines.join}"
      end

      def text(value)
        { true => 1, false => 0 }.fetch(value) { Array(value).join("\n  ") }
      end

      def dnf?
        ENV['PATH'].to_s.split(':').any? { |folder| ::File.executable?("#{folder}/dnf") }
      end

      def yum(*arguments)
        run_package_tool(dnf? ? 'dnf' : 'yum', '-q', '-y', '--disablerepo=*', "--enablerepo=#{new_resource.repositoryid}", *arguments)
      end
    end
  end
end
