# frozen_string_literal: true

class Chef
  class Resource
    # The public half of a key on an elliptic curve.
    class OpensslEcPublicKey < Resource
      extend Muster::PemProperties

      provided_by :openssl_rsa_public_key
      public_key_file
    end
  end
end
