# frozen_string_literal: true

module Muster
  # The sets of properties that the openssl resources share.
  module PemProperties
    KEY_LENGTHS = [1024, 2048, 4096, 8192].freeze
    CURVES = %w[prime256v1 secp384r1 secp521r1].freeze
    # The properties that make up a subject, and their fields.
    SUBJECT = { country: 'C', state: 'ST', city: 'L', org: 'O', org_unit: 'OU', common_name: 'CN', email: 'emailAddress' }.freeze

    def pem_file(mode = nil)
      default_action :create
      property :path, String, name_property: true
      property :owner, [String, Integer]
      property :group, [String, Integer]
      property :mode, [String, Integer], default: mode, callbacks: { "must be octal, such as '0640'" => FileAccess::VALID_MODE }
    end

    def private_key_file
      pem_file '0600'
      property :key_pass, String, sensitive: true
      property :key_cipher, String, default: 'des3', doc: 'encrypts the key, if it has a key_pass'
      property :force, [true, false], default: false, doc: 'make a new key in every run'
    end

    def public_key_file
      pem_file '0640'
      property :private_key_path, String
      %i[private_key_content private_key_pass].each { |name| property name, String, sensitive: true }
    end

    def subject_and_key(key_type)
      SUBJECT.each_key { |name| property name, String }
      property :key_file, String, doc: 'made if it is missing; beside the file, ending in .key, unless set'
      property :key_pass, String, sensitive: true
      property :key_type, String, default: key_type, equal_to: %w[rsa ec]
      property :key_length, Integer, default: 2048, equal_to: KEY_LENGTHS
      property :key_curve, String, default: 'prime256v1', equal_to: CURVES
    end

    def authority
      %i[ca_cert_file ca_key_file].each { |name| property name, String }
      property :ca_key_pass, String, sensitive: true
    end
  end
end
