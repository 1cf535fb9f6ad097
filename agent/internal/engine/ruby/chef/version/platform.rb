# frozen_string_literal: true

class Chef
  class Version
    # A platform's version, which may be a single number.
    class Platform < Version
      def initialize(text = '')
        super(text.to_s.sub(/\A\d+\z/, '\0.0'))
      end
    end
  end
end
