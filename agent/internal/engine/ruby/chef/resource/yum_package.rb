# frozen_string_literal: true

class Chef
  class Resource
    # A package from yum, or from dnf where that has replaced it.
    class YumPackage < Package
      private

      def manager
        'yum'
      end
    end
  end
end
