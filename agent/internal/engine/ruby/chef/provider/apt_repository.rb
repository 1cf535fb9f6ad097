# frozen_string_literal: true

class Chef
  class Provider
    # Writes a source list. Its keys go to files of their own, since apt-key is gone from current releases.
    class AptRepository < Provider
      include Muster::PackageTools

      TRUSTED = '/etc/apt/trusted.gpg.d'
      KEYRINGS = '/etc/apt/keyrings'
      KEY_ID = /\A(0x)?\h{8,40}\z/.freeze

      def define_resource_requirements
        return unless new_resource.repo_name.start_with?('.')

        raise Chef::Exceptions::ValidationFailed, 'repo_name must not begin with a dot, since apt would not read its file'
      end

      def action_add
        return unless node['platform_family'] == 'debian'

        lines = source_lines
        missing = keys.reject { |key| ::File.exist?(key_file(key)) }
        missing.each { |key| converge_by("trust the key #{key.sub(%r{//[^/]*@}, '//')}") { install_key(key) } }
        joined = own_keyring? && join_keys
        changed = converge_part(Chef::Resource::File, list_file, :create, content: lines, mode: '0644',
                                                                          sensitive: new_resource.sensitive || lines.match?(%r{//[^/\s]*@}))
        refresh if changed || joined || !missing.empty?
      end

      def action_remove
        return unless node['platform_family'] == 'debian'

        key_files = Dir.glob("{#{TRUSTED},#{KEYRINGS}}/#{file_name}-#{'[0-9a-f]' * 12}.gpg")
        key_files << keyring if key_files.any? { |path| path.start_with?(KEYRINGS) }
        refresh if [list_file, *key_files].map { |path| converge_part(Chef::Resource::File, path, :delete) }.any?
      end

      private

      # apt ignores a file whose name has other characters.
      def file_name
        new_resource.repo_name.gsub(/[^\w.-]/, '-')
      end

      def list_file
        "/etc/apt/sources.list.d/#{file_name}.list"
      end

      def key_file(key)
        "#{own_keyring? ? KEYRINGS : TRUSTED}/#{file_name}-#{Digest::SHA256.hexdigest(key)[0, 12]}.gpg"
      end

      def keyring
        "#{KEYRINGS}/#{file_name}.gpg"
      end

      def signed_by
        new_resource.signed_by if new_resource.respond_to?(:signed_by)
      end

      def own_keyring?
        !keys.empty? && [true, keyring].include?(signed_by)
      end

      def join_keys
        files = keys.map { |key| key_file(key) }
        return if whyrun_mode? && !files.all? { |file| ::File.exist?(file) }

        converge_part(Chef::Resource::File, keyring, :create, content: files.map { |file| ::File.binread(file) }.join, mode: '0644')
      end

      def settings
        options = new_resource.respond_to?(:options) ? new_resource.options : []
        signer = own_keyring? ? keyring : signed_by
        signing = "signed-by=#{signer}" if signer.is_a?(String) && options.grep(/\Asigned-by=/).empty?
        [*("arch=#{new_resource.arch}" if new_resource.arch), *('trusted=yes' if new_resource.trusted), *signing, *options]
      end

      def ppa
        return unless new_resource.uri.to_s.start_with?('ppa:')

        owner, name = new_resource.uri.sub('ppa:', '').split('/', 2)
        [owner, name || 'ppa']
      end

      def source_lines
        raise Chef::Exceptions::ValidationFailed, 'the property uri is required' unless new_resource.uri

        uri = ppa ? "http://ppa.launchpad.net/#{ppa.join('/')}/ubuntu" : new_resource.uri
        components = ppa && Array(new_resource.components).empty? ? 'main' : new_resource.components
        words = [*("[#{settings.join(' ')}]" unless settings.empty?), uri.gsub(' ', '%20'), *(new_resource.distribution || nil),
                 *components]
        ['deb', *('deb-src' if new_resource.deb_src)].map { |type| "#{type} #{words.join(' ').strip}\n" }.join
      end

      def keys
        given = Array(new_resource.key || nil)
        given.empty? && ppa ? [new_resource.uri] : given
      end

      def install_key(key)
        data = Muster::Web.through(new_resource.key_proxy) { key_data(key) }
        data = dearmor(data) if data.include?('-----BEGIN PGP PUBLIC KEY BLOCK-----')
        # The first byte of an OpenPGP public key packet, in its old and new forms.
        valid = [0x98, 0x99, 0x9a, 0xc6].include?(data.getbyte(0))
        raise Chef::Exceptions::Package, 'the key is not an OpenPGP public key' unless valid

        converge_part(Chef::Resource::Directory, KEYRINGS, :create, mode: '0755') if own_keyring?
        converge_part(Chef::Resource::File, key_file(key), :create, content: data, mode: '0644')
      end

      def key_data(key)
        id = key.delete(' ')
        if key.start_with?('ppa:')
          owner, name = ppa
          from_keyserver(JSON.parse(download("https://api.launchpad.net/1.0/~#{owner}/+archive/#{name}")).fetch('signing_key_fingerprint'))
        elsif key.include?('://') then download(key)
        elsif id.match?(KEY_ID) then from_keyserver(id.sub(/\A0x/, ''))
        else
          ::File.binread(run_context.cookbook_collection.fetch(new_resource.cookbook || cookbook_name, 'it').source_for(node, 'files', key))
        end
      end

      # A bare host name is asked over HTTPS, since nothing else vouches for the answer.
      def from_keyserver(id)
        server = new_resource.keyserver or raise Chef::Exceptions::ValidationFailed, "the key #{id} needs a keyserver"
        server = server.sub(%r{\Ahkp://([^:/]+)/?\z}, 'http://\1:11371').sub(/\Ahkp/, 'http')
        download("#{'https://' unless server.include?('://')}#{server.chomp('/')}/pks/lookup?op=get&options=mr&search=0x#{id}")
      end

      def download(url)
        Dir.mktmpdir do |folder|
          converge_part(Chef::Resource::RemoteFile, "#{folder}/key", :create, source: url, sensitive: true)
          ::File.binread("#{folder}/key")
        end
      end

      # apt before 1.4 reads only binary keys.
      def dearmor(text)
        blocks = text.scan(/-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END/m).flatten
        blocks.map { |block| block.lines.map(&:strip).grep_v(/:|\A=/).join.unpack1('m') }.join
      end

      def refresh
        run_package_tool('apt-get', '-q', 'update') if new_resource.cache_rebuild
      end
    end
  end
end
