# frozen_string_literal: true

class Chef
  class Resource
    # An .rpm file, which is the source or else the name.
    class RpmPackage < Package
      private

      def manager
        'rpm'
      end
    end
  end
end
