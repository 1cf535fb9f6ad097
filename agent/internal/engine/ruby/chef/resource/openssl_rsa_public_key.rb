# frozen_string_literal: true

class Chef
  class Resource
    # The public half of an RSA key.
    class OpensslRsaPublicKey < Resource
      extend Muster::PemProperties

      public_key_file
    end
  end
end
