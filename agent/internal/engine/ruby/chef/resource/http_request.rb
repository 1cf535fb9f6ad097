# frozen_string_literal: true

class Chef
  class Resource
    # An HTTP request, sent on every run.
    class HttpRequest < Resource
      provided_by :http_request
      actions :get, :head, :post, :put, :patch, :delete, :options
      default_action :get

      property :url, String
      property :message, ruby_only: true, default: proc { name if Muster::Dialect[:http_message_in_query] }, doc: 'text, or data for JSON'
      property :headers, Hash, default: {}
      alias given_message message
      private :given_message

      def message(*value, &block)
        block ? given_message(lazy(&block)) : given_message(*value)
      end

      def provider_properties(action)
        values = super.update(Muster::Web.properties(headers))
        text = message
        text = text.call if text.is_a?(Proc)
        json = !text.nil? && !text.is_a?(String)
        text = JSON.generate(text) if json
        return values.update(body: text, json: json) if %i[post put patch].include?(action)

        Muster::Dialect[:http_message_in_query] && %i[get head].include?(action) ? values.update(query_message: text) : values
      end

      def display_name
        super.gsub(%r{://[^/\s]*@}, '://')
      end
    end
  end
end
