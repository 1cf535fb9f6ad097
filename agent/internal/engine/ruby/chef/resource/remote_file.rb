# frozen_string_literal: true

class Chef
  class Resource
    # A file downloaded from the first of its sources that has it.
    class RemoteFile < Chef::Resource::File
      include Muster::ForeignProperties

      provided_by :remote_file

      property :source, Array, default: [], coerce: proc { |urls| [urls].flatten.map(&:to_s) }, doc: 'URLs, tried in order'
      property :checksum, String, ruby_only: false, doc: 'SHA-256, or its beginning; any other download is refused'
      property :headers, Hash, default: {}
      property :use_etag, BOOLEAN, default: true
      property :use_last_modified, BOOLEAN, default: true
      property :show_progress, BOOLEAN, default: false
      foreign_properties 'FTP', :ftp_active_mode
      alias use_etags use_etag
      alias one_source source
      private :one_source

      def source(*urls)
        one_source(urls.size > 1 ? urls : urls.first)
      end

      def use_conditional_get(wanted)
        use_etag(wanted)
        use_last_modified(wanted)
      end

      def provider_properties(action)
        raise Chef::Exceptions::UnsupportedAction, 'remote_file can verify with a command, but not a block' if verifications.grep(Proc).any?

        super.update(Muster::Web.properties(headers)).update(verify: verifications, cache_path: Chef::Config[:file_cache_path])
      end
    end
  end
end
