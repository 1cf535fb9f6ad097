# frozen_string_literal: true

class Chef
  class Provider
    # Writes the public half of a key of any type.
    class OpensslRsaPublicKey < Muster::PemProvider
      def action_create
        file = new_resource.private_key_path
        text = new_resource.private_key_content
        refuse('give either private_key_path or private_key_content') if file.nil? == text.nil?
        key = open_key(text || ::File.binread(file), new_resource.private_key_pass, file || 'private_key_content')
        put_file(path, request_for(key, OpenSSL::X509::Name.new).public_key.to_pem, access)
      end
    end
  end
end
