# frozen_string_literal: true

class Chef
  # A data bag item whose values knife encrypted, in format 1, 2 or 3. It holds them decrypted.
  class EncryptedDataBagItem < DataBagItem
    class DecryptionFailure < StandardError; end
    class UnsupportedEncryptedDataBagItemFormat < StandardError; end

    CIPHERS = { 1 => 'aes-256-cbc', 2 => 'aes-256-cbc', 3 => 'aes-256-gcm' }.freeze
    FIX = 'give it as chef-repo.data-bag-secret in the stack file'
    FIX_IN_SOLO = 'name its file with encrypted_data_bag_secret in solo.rb'
    # An item may have these besides its encrypted values.
    PLAIN = %w[id chef_type data_bag].freeze
    USUAL_SECRET = '/etc/chef/encrypted_data_bag_secret'

    class << self
      def load(bag, id, secret = nil)
        new(DataBagItem.load(bag, id), secret || load_secret)
      end

      # Many recipes spell out the usual path, where Muster puts no file.
      def load_secret(path = nil)
        path = Chef::Config[:encrypted_data_bag_secret] if path.nil? || (path == USUAL_SECRET && !File.exist?(path))
        raise ArgumentError, 'a data bag secret is read only from a file: fetch it with remote_file first' if path.match?(%r{\A\w+://})
        raise Errno::ENOENT, "the data bag secret #{path}; #{Chef::Config[:solo] ? FIX_IN_SOLO : FIX}" unless File.file?(path)

        File.binread(path).strip
      end
    end

    def initialize(fields, secret)
      super()
      sealed = fields.keys.reject { |name| fields[name].nil? || (PLAIN.include?(name.to_s) && !fields[name].is_a?(Hash)) }
      fields.each do |name, value|
        self[name] = sealed.include?(name) ? decrypt(value, secret, "#{name} of the item #{fields['id']}") : value
      end
      Muster::Host.call('conceal', item: sealed.map { |name| [name, self[name]] }.to_h, secret: secret)
    end

    def inspect
      "encrypted_#{self}"
    end

    private

    def decrypt(sealed, secret, what)
      unless sealed.is_a?(Hash) && CIPHERS.key?(sealed['version'])
        raise UnsupportedEncryptedDataBagItemFormat, "#{what} is not in format 1, 2 or 3: encrypt it again with knife"
      end

      cipher = cipher_for(sealed, secret)
      text = cipher.update(sealed['encrypted_data'].unpack1('m')) + cipher.final
      JSON.parse(text.force_encoding(Encoding::UTF_8)).fetch('json_wrapper')
    rescue OpenSSL::Cipher::CipherError, JSON::ParserError, EncodingError
      raise DecryptionFailure, "#{what} cannot be decrypted: the secret is wrong, or the item is damaged"
    end

    def cipher_for(sealed, secret)
      signature = OpenSSL::HMAC.digest('SHA256', secret, sealed['encrypted_data'])
      raise OpenSSL::Cipher::CipherError if sealed['version'] == 2 && signature != sealed['hmac'].to_s.unpack1('m')

      cipher = OpenSSL::Cipher.new(CIPHERS[sealed['version']]).decrypt
      cipher.key = OpenSSL::Digest.digest('SHA256', secret)
      cipher.iv = sealed['iv'].unpack1('m')
      cipher.auth_tag = sealed['auth_tag'].unpack1('m') if sealed['version'] == 3
      cipher
    end
  end
end
