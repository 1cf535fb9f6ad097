# frozen_string_literal: true

class Chef
  class Provider
    # Makes the parameters, unless the file holds valid ones.
    class OpensslDhparam < Muster::PemProvider
      def action_create
        return keep if existing { |text| OpenSSL::PKey::DH.new(text).params_ok? }

        generate('Diffie-Hellman parameters') { OpenSSL::PKey::DH.new(new_resource.key_length, new_resource.generator).to_pem }
      end
    end
  end
end
