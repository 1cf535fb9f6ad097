# frozen_string_literal: true

class Chef
  class Resource
    # A request for a certificate.
    class OpensslX509Request < Resource
      extend Muster::PemProperties

      pem_file
      subject_and_key 'ec'
    end
  end
end
