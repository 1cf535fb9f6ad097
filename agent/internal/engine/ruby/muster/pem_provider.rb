# frozen_string_literal: true

module Muster
  # The base of the openssl resources' providers. Nothing is generated in a why-run, and no key is shown.
  class PemProvider < Composite
    DAY = 86_400

    def load_current_resource
      require 'openssl'
    end

    private

    def path
      new_resource.path
    end

    # What the block makes of the file's text, or nil if the file is missing or holds something else.
    def existing(file = path)
      yield ::File.binread(file) if ::File.file?(file)
    rescue OpenSSL::OpenSSLError, ArgumentError
      nil
    end

    def access
      %i[owner group mode].map { |property| [property, new_resource.public_send(property)] }.to_h
    end

    def generate(what, file = path, properties = access)
      converge_by("make #{what} in #{file}") do
        text = yield
        back_up(file) unless acts_on_every_run? # those keys would pile up
        put_file(file, text, properties.merge(sensitive: true))
      end
    end

    # A default must not undo what another resource has given a file since.
    def keep
      put_file(path, nil, access.select { |property, _| new_resource.property_is_set?(property) })
    end

    # A sensitive file gets no backup, and a key that is replaced for a mistyped passphrase could never be made again.
    def back_up(file)
      return unless ::File.size?(file)

      copy = "#{Chef::Config[:file_backup_path]}#{::File.expand_path(file)}.chef-#{Time.now.strftime('%Y%m%d%H%M%S.%6N')}"
      FileUtils.mkdir_p(::File.dirname(copy), mode: 0o700)
      ::File.binwrite(copy, ::File.binread(file), perm: 0o600)
    end

    # The empty passphrase keeps OpenSSL from asking for one.
    def parse_key(text, pass)
      OpenSSL::PKey.read(text, pass.to_s).tap { |key| raise OpenSSL::PKey::PKeyError unless key.private? }
    end

    def open_key(text, pass, origin)
      parse_key(text, pass)
    rescue OpenSSL::OpenSSLError, ArgumentError
      refuse("#{origin} is not a private key, or the passphrase is wrong")
    end

    def new_key(type)
      type == 'rsa' ? OpenSSL::PKey::RSA.new(new_resource.key_length) : OpenSSL::PKey::EC.generate(new_resource.key_curve)
    end

    def private_key(type)
      pass = new_resource.key_pass
      return keep if !new_resource.force && existing { |text| parse_key(text, pass) }

      refuse('the property key_pass is empty: leave it out for a key without a passphrase') if pass&.empty?
      generate('a private key') { pass ? new_key(type).to_pem(OpenSSL::Cipher.new(new_resource.key_cipher), pass) : new_key(type).to_pem }
    end

    # The key of a certificate or a request, which is made if it is missing.
    def own_key
      file = new_resource.key_file || "#{path.chomp(::File.extname(path))}.key"
      refuse("the key would be #{path} too: set key_file") if file == path
      unless ::File.exist?(file)
        generate('a private key', file, access.merge(mode: new_resource.mode || '0600')) { new_key(new_resource.key_type).to_pem }
      end
      open_key(::File.binread(file), new_resource.key_pass, file)
    end

    def request_for(key, subject = own_subject)
      request = OpenSSL::X509::Request.new
      request.version = 0
      request.subject = subject
      request.public_key = key
      # Read back, it holds only the public half.
      OpenSSL::X509::Request.new(request.sign(key, digest).to_der)
    end

    def own_subject
      PemProperties::SUBJECT.each_with_object(OpenSSL::X509::Name.new) do |(property, field), name|
        value = new_resource.public_send(property)
        name.add_entry(field, value) if value
      end
    end

    # The authority's certificate and key.
    def authority
      need :ca_cert_file, :ca_key_file
      certificate = OpenSSL::X509::Certificate.new(::File.binread(new_resource.ca_cert_file))
      key = open_key(::File.binread(new_resource.ca_key_file), new_resource.ca_key_pass, new_resource.ca_key_file)
      refuse('ca_key_file is not the key of ca_cert_file') unless certificate.check_private_key(key)
      [certificate, key]
    end

    def digest
      OpenSSL::Digest.new('SHA256')
    end
  end
end
