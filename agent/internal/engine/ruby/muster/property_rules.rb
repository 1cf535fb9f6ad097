# frozen_string_literal: true

module Muster
  # Judges a value by a property's types and options. No complaint quotes the value, which may be a secret.
  module PropertyRules
    class << self
      def complaint(property, value)
        check_type(property.types, value) || check_choice(property.options, value) || check_rules(property.options, value)
      end

      private

      def check_type(types, value)
        "must be #{types.join(' or ')}, not #{value.class}" unless types.empty? || types.any? { |type| type === value }
      end

      def check_choice(options, value)
        choices, patterns = options.values_at(:equal_to, :regex)
        return "must be one of #{Array(choices).map(&:inspect).join(', ')}" if choices && !Array(choices).include?(value)
        return if patterns.nil? || Array(patterns).any? { |pattern| pattern.match(value.to_s) }

        "must match #{Array(patterns).map(&:inspect).join(' or ')}"
      end

      def check_rules(options, value)
        missing = Array(options[:respond_to]).find { |method| !value.respond_to?(method) }
        return "must respond to #{missing}" if missing

        banned = Array(options[:cannot_be]).find { |state| value.respond_to?("#{state}?") && value.public_send("#{state}?") }
        return "cannot be #{banned}" if banned

        broken, = (options[:callbacks] || {}).find { |_, rule| !rule.call(value) }
        broken
      end
    end
  end
end
