# frozen_string_literal: true

class Chef
  class Resource
    # An authority's list of revoked certificates.
    class OpensslX509Crl < Resource
      extend Muster::PemProperties

      pem_file
      authority
      property :serial_to_revoke, [Integer, String], regex: /\A\h+\z/, doc: 'a number, or hexadecimal text'
      property :revocation_reason, Integer, default: 0, equal_to: [*0..6, *8..10]
      property :expire, Integer, default: 8, doc: 'days'
      property :renewal_threshold, Integer, default: 1, doc: 'days before the expiry'
    end
  end
end
