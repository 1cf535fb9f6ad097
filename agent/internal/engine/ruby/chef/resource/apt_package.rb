# frozen_string_literal: true

class Chef
  class Resource
    # A package from apt.
    class AptPackage < Package
      private

      def manager
        'apt'
      end
    end
  end
end
