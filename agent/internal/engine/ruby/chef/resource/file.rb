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
      property :backup, [Integer, false], default: 5, doc: 'how many old versions to keep'
      property :atomic_update, BOOLEAN, default: true
      property :force_unlink, BOOLEAN, default: false
      property :manage_symlink_source, BOOLEAN

      if Muster::Dialect[:file_verify]
        # Adds a check of new content: a command, in which %{path} is a copy of it, or a block.
        def verify(command = nil, &block)
          verifications << (block || command)
        end
      end

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: content has no effect beside a source") if self.class.properties.key?(:source) && content
        values = super.update(backup: backup || 0).update(content_properties(action))
        Muster::Verification.check(verifications, action, values) unless verifications.empty?
        content = values[:content]
        # Binary content may be large, and base64 is the smallest form in which it can travel.
        values[:content] = { base64: [content].pack('m0') } if content && !content.dup.force_encoding(Encoding::UTF_8).valid_encoding?
        values
      end

      private

      # Subclasses give the content, or the file to copy_from.
      def content_properties(_action)
        {}
      end

      def verifications
        @verifications ||= []
      end
    end
  end
end
