# frozen_string_literal: true

class Chef
  class Resource
    # Diffie-Hellman parameters.
    class OpensslDhparam < Resource
      extend Muster::PemProperties

      pem_file '0640'
      property :key_length, Integer, default: 2048, equal_to: Muster::PemProperties::KEY_LENGTHS
      property :generator, Integer, default: 2, equal_to: [2, 5]
    end
  end
end
