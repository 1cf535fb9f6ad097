# frozen_string_literal: true

class Chef
  class Resource
    # A copy of a folder of a cookbook's files.
    class RemoteDirectory < Chef::Resource::Directory
      provided_by :remote_directory
      actions :create_if_missing

      property :source, String, default: proc { ::File.basename(name) }, ruby_only: true
      property :cookbook, [String, Symbol], ruby_only: true
      property :recursive, BOOLEAN, default: true
      property :files_owner, [String, Integer]
      property :files_group, [String, Integer]
      property :files_mode, [String, Integer], default: 0o644,
                                               callbacks: { "must be octal, such as '0644'" => Muster::FileAccess::VALID_MODE }
      property :files_backup, [Integer, false], default: 5
      property :overwrite, BOOLEAN, default: true
      property :purge, BOOLEAN, default: false, doc: 'delete what the cookbook does not have'

      def provider_properties(action)
        values = super.update(files_backup: files_backup || 0)
        return values if action == :delete

        values.update(sources: run_context.cookbook_collection.fetch(cookbook || cookbook_name, 'it').folders_for(node, 'files', source))
      end
    end
  end
end
