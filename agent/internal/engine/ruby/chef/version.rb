# frozen_string_literal: true

class Chef
  # A version of two or three numbers.
  class Version
    include Comparable

    attr_reader :major, :minor, :patch

    def initialize(text = '')
      parts = /\A(\d+)\.(\d+)(?:\.(\d+))?\z/.match(text.to_s)
      raise Chef::Exceptions::InvalidCookbookVersion, "#{text.inspect} is not a version: write x.y or x.y.z" unless parts

      @major, @minor, @patch = parts.captures.map(&:to_i)
    end

    def numbers
      [major, minor, patch]
    end

    def <=>(other)
      numbers <=> other.numbers if other.is_a?(Version)
    end

    def hash
      numbers.hash
    end
    alias eql? ==

    def to_s
      numbers.join('.')
    end
    alias inspect to_s
  end
end
