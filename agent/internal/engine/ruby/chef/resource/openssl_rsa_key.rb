# frozen_string_literal: true

class Chef
  class Resource
    # Another name for openssl_rsa_private_key.
    class OpensslRsaKey < Chef::Resource::OpensslRsaPrivateKey
      @resource_name = :openssl_rsa_private_key
    end
  end
end
