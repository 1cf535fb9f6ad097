# frozen_string_literal: true

class Chef
  class Resource
    # A private RSA key.
    class OpensslRsaPrivateKey < Resource
      extend Muster::PemProperties

      private_key_file
      property :key_length, Integer, default: 2048, equal_to: Muster::PemProperties::KEY_LENGTHS
    end
  end
end
