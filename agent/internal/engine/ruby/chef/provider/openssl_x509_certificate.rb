# frozen_string_literal: true

class Chef
  class Provider
    # Makes the certificate if its file is missing, or if it is due for renewal.
    class OpensslX509Certificate < Muster::PemProvider
      def action_create
        return keep if ::File.exist?(path) && !due?

        generate('a certificate') { certificate.to_pem }
      end

      private

      def due?
        days = new_resource.renew_before_expiry
        expiry = days && existing { |text| OpenSSL::X509::Certificate.new(text).not_after }
        days && (expiry.nil? || expiry <= Time.now + (days * DAY))
      end

      def certificate
        issuer, signer = authority if new_resource.ca_cert_file || new_resource.ca_key_file
        request = given_request
        key = own_key unless request && signer
        made = unsigned(request || request_for(key))
        refuse('csr_file is for another key: give its key_file, or an authority') unless signer || made.check_private_key(key)
        made.issuer = (issuer || made).subject
        add_extensions(made, issuer)
        made.sign(signer || key, digest)
      end

      def given_request
        file = new_resource.csr_file
        request = OpenSSL::X509::Request.new(::File.binread(file)) if file && ::File.exist?(file)
        refuse("the signature of #{file} is wrong") if request && !request.verify(request.public_key)
        need :common_name unless request || new_resource.subject_alt_name.any? || own_subject.to_a.any?
        request
      end

      def unsigned(request)
        OpenSSL::X509::Certificate.new.tap do |made|
          made.version = 2
          made.serial = OpenSSL::BN.rand(159)
          made.subject = request.subject
          made.public_key = request.public_key
          made.not_before = Time.now
          made.not_after = made.not_before + (new_resource.expire * DAY)
        end
      end

      def add_extensions(made, issuer)
        factory = OpenSSL::X509::ExtensionFactory.new(issuer || made, made)
        extensions(issuer).each do |name, given|
          values, critical = Mash.new(given).values_at(:values, :critical)
          refuse("the extension #{name} needs 'values'") unless values
          made.add_extension(factory.create_extension(name, Array(values).join(','), critical ? true : false))
        end
      end

      def extensions(issuer)
        all = issuer ? {} : { 'basicConstraints' => { values: 'CA:TRUE', critical: true } }
        new_resource.extensions.each { |name, given| all[name.to_s] = given }
        all['subjectAltName'] = { values: new_resource.subject_alt_name } unless new_resource.subject_alt_name.empty?
        all['subjectKeyIdentifier'] ||= { values: 'hash' }
        all['authorityKeyIdentifier'] ||= { values: 'keyid,issuer' }
        all
      end
    end
  end
end
