# frozen_string_literal: true

class Chef
  class Provider
    # Makes the key, unless the file holds one that its passphrase opens.
    class OpensslRsaPrivateKey < Muster::PemProvider
      def acts_on_every_run?
        new_resource.force
      end

      def action_create
        private_key('rsa')
      end
    end
  end
end
