# frozen_string_literal: true

class Chef
  class Provider
    # Makes the request, unless its file exists.
    class OpensslX509Request < Muster::PemProvider
      def action_create
        need :common_name
        ::File.exist?(path) ? keep : generate('a request for a certificate') { request_for(own_key).to_pem }
      end
    end
  end
end
