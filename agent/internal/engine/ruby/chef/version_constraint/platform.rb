# frozen_string_literal: true

class Chef
  class VersionConstraint
    # A rule for a platform's version, such as '>= 7'.
    class Platform < VersionConstraint
      private

      def parse(text)
        Chef::Version::Platform.new(text)
      end
    end
  end
end
