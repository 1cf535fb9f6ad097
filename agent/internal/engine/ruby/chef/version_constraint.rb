# frozen_string_literal: true

class Chef
  # A rule such as '>= 1.2' or '~> 6.0'.
  class VersionConstraint
    attr_reader :op, :version

    def initialize(text = nil)
      parts = /\A\s*(<=|>=|~>|<|>|=)?\s*(\d\S*)\s*\z/.match(Array(text).first || '>= 0.0.0')
      raise Chef::Exceptions::InvalidVersionConstraint, "#{text.inspect} is not a constraint such as '>= 1.2'" unless parts

      @op = parts[1] || '='
      @written = parts[2]
      @version = parse(@written)
    end

    def include?(candidate)
      other = parse(candidate.respond_to?(:version) ? candidate.version : candidate)
      return other.public_send(op == '=' ? '==' : op, version) unless op == '~>'

      fixed = @written.count('.')
      other >= version && other.numbers.first(fixed) == version.numbers.first(fixed)
    end

    def ==(other)
      other.is_a?(VersionConstraint) && op == other.op && version == other.version
    end

    def to_s
      "#{op} #{@written}"
    end

    private

    def parse(text)
      Chef::Version.new(text)
    end
  end
end
