# frozen_string_literal: true

class Chef
  class Provider
    # Signs the list anew when a serial is added or its expiry is near. What it has revoked stays revoked.
    class OpensslX509Crl < Muster::PemProvider
      def action_create
        need :ca_cert_file, :ca_key_file
        old = existing { |text| OpenSSL::X509::CRL.new(text) }
        revoked = old ? old.revoked : []
        adding = serial && revoked.none? { |entry| entry.serial == serial }
        return keep if old && !adding && fresh?(old)

        generate('a list of revoked certificates') { list(adding ? revoked << revocation : revoked, number(old) + 1).to_pem }
      end

      private

      def serial
        given = new_resource.serial_to_revoke
        given.is_a?(String) ? given.hex : given
      end

      def fresh?(list)
        list.next_update && list.next_update > Time.now + (new_resource.renewal_threshold * DAY)
      end

      def number(list)
        (list&.extensions || []).find { |extension| extension.oid == 'crlNumber' }&.value.to_i
      end

      def revocation
        OpenSSL::X509::Revoked.new.tap do |entry|
          entry.serial = serial
          entry.time = Time.now
          entry.add_extension(OpenSSL::X509::Extension.new('CRLReason', OpenSSL::ASN1::Enumerated.new(new_resource.revocation_reason)))
        end
      end

      def list(revoked, number)
        issuer, key = authority
        made = OpenSSL::X509::CRL.new
        made.version = 1
        made.issuer = issuer.subject
        made.last_update = Time.now
        made.next_update = made.last_update + (new_resource.expire * DAY)
        revoked.each { |entry| made.add_revoked(entry) }
        made.add_extension(OpenSSL::X509::Extension.new('crlNumber', OpenSSL::ASN1::Integer.new(number)))
        factory = OpenSSL::X509::ExtensionFactory.new(issuer, nil, nil, made)
        made.add_extension(factory.create_extension('authorityKeyIdentifier', 'keyid,issuer'))
        made.sign(key, digest)
      end
    end
  end
end
