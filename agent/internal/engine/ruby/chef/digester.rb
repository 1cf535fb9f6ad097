# frozen_string_literal: true

class Chef
  # Digests of files.
  class Digester
    def self.checksum_for_file(path)
      Digest::SHA256.file(path).hexdigest
    end

    def self.generate_md5_checksum_for_file(path)
      Digest::MD5.file(path).hexdigest
    end
  end
end
