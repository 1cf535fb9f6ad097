# frozen_string_literal: true

module Muster
  # Compares versions as RubyGems does. It loads RubyGems, which is slow, only for one that is not all numbers.
  module VersionRule
    NUMBERS = /\A\d+(\.\d+)*\z/.freeze
    RULE = /\A\s*(<=|>=|~>|!=|<|>|=)?\s*(\d[\w.-]*)\s*\z/.freeze
    # The results of comparing that each operator accepts.
    OPERATORS = { '=' => [0], '!=' => [-1, 1], '<' => [-1], '<=' => [-1, 0], '>' => [1], '>=' => [0, 1], '~>' => [0, 1] }.freeze

    class << self
      # Nil if either is not a version.
      def compare(one, other)
        texts = [one.to_s, other.to_s]
        if texts.all? { |text| NUMBERS.match?(text) }
          texts.map { |text| text.sub(/(\.0+)+\z/, '').split('.').map(&:to_i) }.reduce(:<=>)
        elsif texts.all? { |text| !text.empty? && Gem::Version.correct?(text) }
          texts.map { |text| Gem::Version.new(text) }.reduce(:<=>)
        end
      end

      def satisfied?(version, rules)
        rules.flatten.all? do |rule|
          parts = RULE.match(rule.to_s)
          raise Chef::Exceptions::InvalidVersionConstraint, "#{rule.inspect} is not a constraint such as '>= 1.2'" unless parts

          operator, bound = parts.captures
          OPERATORS[operator || '='].include?(compare(version, bound)) && (operator != '~>' || same_series?(version, bound))
        end
      end

      private

      def same_series?(version, bound)
        bound.split('.').first([bound.count('.'), 1].max).zip(version.to_s.split('.')).all? { |want, have| want.to_i == have.to_i }
      end
    end
  end
end
