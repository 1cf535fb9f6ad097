# frozen_string_literal: true

class Chef
  module Mixin
    # The digest by which Chef knew a file.
    module Checksum
      def checksum(path)
        Chef::Digester.checksum_for_file(path)
      end
    end
  end
end
