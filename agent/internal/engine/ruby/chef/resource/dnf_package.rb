# frozen_string_literal: true

class Chef
  class Resource
    # A package from dnf.
    class DnfPackage < Package
      private

      def manager
        'dnf'
      end
    end
  end
end
