# frozen_string_literal: true

class Chef
  class HTTP
    # A client that sends and receives JSON.
    class SimpleJSON < HTTP
      def request(verb, path, headers = {}, body = nil)
        types = { 'Accept' => 'application/json' }.merge(body ? { 'Content-Type' => 'application/json' } : {})
        text = super(verb, path, types.merge(headers), body && JSON.generate(body))
        text && last_response.content_type.to_s.include?('json') ? Chef::JSONCompat.parse(text) : text
      end
    end
  end
end
