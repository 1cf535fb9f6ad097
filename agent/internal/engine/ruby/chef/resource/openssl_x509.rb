# frozen_string_literal: true

class Chef
  class Resource
    # Another name for openssl_x509_certificate.
    class OpensslX509 < Chef::Resource::OpensslX509Certificate
      @resource_name = :openssl_x509_certificate
    end
  end
end
