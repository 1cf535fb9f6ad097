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

      if Muster::Dialect[:remote_file_http_options]
        HTTP_OPTIONS = %w[http_retry_count http_retry_delay rest_timeout].freeze
        property :ssl_verify_mode, Symbol, equal_to: %i[verify_none verify_peer], ruby_only: true
        property :http_options, Hash, default: {}, ruby_only: true, doc: HTTP_OPTIONS.join(', '), callbacks: {
          "may have only #{HTTP_OPTIONS.join(', ')}" => ->(given) { (given.keys.map(&:to_s) - HTTP_OPTIONS).empty? }
        }
        property :authentication, Symbol, default: :remote, equal_to: %i[remote], ruby_only: true, doc: 'any other value is for Windows'
        foreign_properties 'Windows', :remote_user, :remote_domain, :remote_password
      end
      alias one_source source
      private :one_source

      def source(*urls)
        urls.size > 1 ? one_source(urls) : one_source(*urls)
      end

      def use_conditional_get(wanted)
        use_etag(wanted)
        use_last_modified(wanted)
      end

      def provider_properties(action)
        raise Chef::Exceptions::UnsupportedAction, 'remote_file can verify with a command, but not a block' if verifications.grep(Proc).any?

        super.update(web_properties).update(verify: verifications, cache_path: Chef::Config[:file_cache_path])
      end

      private

      def web_properties
        values = Muster::Web.properties(headers)
        return values unless Muster::Dialect[:remote_file_http_options]

        values[:trust][:unverified] = ssl_verify_mode == :verify_none if ssl_verify_mode
        values.update(http_options.map { |option, value| [option.to_sym, value] }.to_h)
      end
    end
  end
end
