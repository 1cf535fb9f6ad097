# frozen_string_literal: true

class Chef
  class Resource
    # A regular file.
    class File < Resource
      include Muster::FileAccess

      provided_by :file
      actions :create, :create_if_missing, :delete, :touch
      default_action :create

      property :path, String, name_property: true
      property :content, String
      property :checksum, String, ruby_only: true, doc: 'SHA-256, or its beginning; Chef 12 refuses other content, and 11.10 only warns'
      property :backup, [Integer, false], default: 5, doc: 'how many old versions to keep'
      property :atomic_update, BOOLEAN, default: true
      property :force_unlink, BOOLEAN, default: false
      property :manage_symlink_source, BOOLEAN

      if Muster::Dialect[:file_verify]
        # Adds a check of new content: a command, in which %{path} is a copy of it, or a block.
        def verify(command = nil, &block)
          verifications << (block || (command.is_a?(Symbol) ? format_check(command) : command))
        end
      end

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: content has no effect beside a source") if self.class.properties.key?(:source) && content
        values = super.update(backup: backup || 0).update(content_properties(action))
        Muster::Verification.check(verifications, action, values) unless verifications.empty?
        check_checksum(values) if checksum && !values.key?(:checksum)
        content = values[:content]
        # Binary content may be large, and base64 is the smallest form in which it can travel.
        values[:content] = { base64: [content].pack('m0') } if content && !content.dup.force_encoding(Encoding::UTF_8).valid_encoding?
        values
      end

      private

      def check_checksum(values)
        require 'digest'
        content = values[:copy_from] ? ::File.binread(values[:copy_from]) : values[:content]
        return if content.nil? || Digest::SHA256.hexdigest(content).start_with?(checksum.downcase)

        complaint = "#{display_name}: the content does not have the checksum #{checksum}"
        Muster::Dialect[:file_verify] ? raise(Chef::Exceptions::ChecksumMismatch, complaint) : Chef::Log.warn(complaint)
      end

      # Subclasses give the content, or the file to copy_from.
      def content_properties(_action)
        {}
      end

      def format_check(format)
        known = Muster::Dialect[:file_verify_formats] ? %i[json yaml] : []
        raise ArgumentError, "verify does not know the format #{format}: give a command or a block" unless known.include?(format)

        require format.to_s
        ->(copy) { parses?(format, ::File.read(copy)) }
      end

      def parses?(format, text)
        (format == :json ? JSON : YAML).parse(text)
        true
      rescue StandardError
        false
      end

      def verifications
        @verifications ||= []
      end
    end
  end
end
