# frozen_string_literal: true

class Chef
  class Resource
    # A certificate, signed by its own key or by an authority.
    class OpensslX509Certificate < Resource
      extend Muster::PemProperties

      pem_file
      subject_and_key 'rsa'
      authority
      property :csr_file, String, doc: 'a request to take the subject and the public key from'
      property :expire, Integer, default: 365, doc: 'days'
      property :renew_before_expiry, Integer, doc: 'days'
      property :extensions, Hash, default: {}, doc: "by name, each with 'values' and 'critical'"
      property :subject_alt_name, Array, default: [], doc: 'such as DNS:example.com'
    end
  end
end
