# frozen_string_literal: true

class Chef
  class Resource
    # A private key on an elliptic curve.
    class OpensslEcPrivateKey < Resource
      extend Muster::PemProperties

      private_key_file
      property :key_curve, String, default: 'prime256v1', equal_to: Muster::PemProperties::CURVES + %w[secp224r1 secp256k1]
    end
  end
end
