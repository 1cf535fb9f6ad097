# frozen_string_literal: true

class Chef
  # A string that compares as a version does: '9.10' is above '9.3' and above 9.
  class VersionString < String
    def initialize(text = '')
      super(text.to_s)
    end

    def <=>(other)
      Muster::VersionRule.compare(self, other) || super
    end

    def ==(other)
      (self <=> other) == 0
    end

    # Takes a constraint such as '~> 9.1', as well as a pattern.
    def =~(other)
      other.is_a?(Regexp) ? super : satisfies?(other)
    end

    def satisfies?(*constraints)
      Muster::VersionRule.satisfied?(self, constraints)
    end

    def parsed_version
      Gem::Version.new(to_s)
    end

    # YAML would otherwise tag it with this class.
    def encode_with(coder)
      coder.represent_object(nil, to_s)
    end
  end
end
