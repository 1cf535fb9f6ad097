# frozen_string_literal: true

class Chef
  class Resource
    # A package from yum, or from dnf where that has replaced it.
    class YumPackage < Package
      property :yum_binary, String, doc: 'the program to run in place of yum or dnf'

      private

      def manager
        'yum'
      end
    end
  end
end
