# frozen_string_literal: true

class Chef
  class Provider
    # Hands the entry to its file, which is written at the end of the run or by flush.
    class SshKnownHostsEntry < Muster::Composite
      TYPES = { 'rsa' => 'ssh-rsa', 'dsa' => 'ssh-dss', 'ecdsa' => 'ecdsa-sha2-nistp256', 'ed25519' => 'ssh-ed25519' }.freeze
      TYPE = /\A(sk-)?(ssh-(rsa|dss|ed25519)|ecdsa-sha2-nistp\d+)([\w-]*@openssh\.com)?\z/.freeze

      def action_create
        refuse('the property host must be one word, without a dash before it') unless new_resource.host.match?(/\A[^-\s#@]\S*\z/)
        host = new_resource.port == 22 ? new_resource.host : "[#{new_resource.host}]:#{new_resource.port}"
        (new_resource.key ? [given_key] : scanned_keys).each { |key| known_hosts.add([host, *key], new_resource.hash_entries) }
      end

      def action_flush
        return unless (file = gathered)

        file.run_action(:create)
        new_resource.updated_by_last_action(true) if file.updated_by_last_action?
      end

      private

      def title
        "update ssh known hosts file #{new_resource.file_location}"
      end

      def gathered
        Chef.run_context.resource_collection.lookup("template[#{title}]")
      rescue Chef::Exceptions::ResourceNotFound
        nil
      end

      def known_hosts
        gathered || Muster::KnownHosts.new(title, Chef.run_context).tap do |file|
          file.path(new_resource.file_location)
          %i[owner group mode].each { |property| file.public_send(property, new_resource.public_send(property)) }
          file.source_line = new_resource.source_line
          file.backup(false)
          file.action(:nothing)
          Chef.run_context.resource_collection.insert(file)
          file.delayed_action(:create)
        end
      end

      # The key alone, or a line that has its type too.
      def given_key
        words = text_of(new_resource.key.strip).split
        refuse("the property key cannot have the marker #{words[0]}: write that line with file") if words[0]&.start_with?('@')
        place = words.index { |word| word.match?(TYPE) }
        key = place ? words.drop(place) : [TYPES.fetch(new_resource.key_type, new_resource.key_type), *words]
        refuse('the property key is empty') if key.size < 2
        key
      end

      def scanned_keys
        scan = shell_out('ssh-keyscan', '-t', new_resource.key_type, '-p', new_resource.port.to_s, '-T', new_resource.timeout.to_s,
                         new_resource.host)
        keys = scan.stdout.lines.grep_v(/\A#/).map { |line| line.split[1, 2] }.compact
        return keys unless keys.empty?

        raise Errno::ENOENT, "ssh-keyscan got no #{new_resource.key_type} key from #{new_resource.host}: set key, or another key_type"
      end
    end
  end
end
