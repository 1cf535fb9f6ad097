# frozen_string_literal: true

class Chef
  class Resource
    # A .deb file, which is the source or else the name.
    class DpkgPackage < Package
      private

      def manager
        'dpkg'
      end
    end
  end
end
