# frozen_string_literal: true

module Muster
  # Writes TOML. A table has its plain values first, then its tables, then its lists of tables, each in order of key.
  module Toml
    class << self
      def table(values, path = [])
        pairs = values.reject { |_, value| value.nil? }.sort_by { |key, _| key.to_s } # TOML has no null
        tables, rest = pairs.partition { |_, value| value.is_a?(Hash) }
        lists, plain = rest.partition { |_, value| tables?(value) }
        plain.map { |key, value| "#{name(key)} = #{inline(value)}\n" }.join +
          tables.map { |key, value| section(value, path + [key]) }.join +
          lists.map { |key, list| list.map { |item| "[[#{title(path + [key])}]]\n#{table(item, path + [key])}" }.join }.join
      end

      private

      def tables?(value)
        value.is_a?(Array) && !value.empty? && value.all? { |item| item.is_a?(Hash) }
      end

      # A table that holds only tables needs no heading.
      def section(values, path)
        implied = !values.empty? && values.each_value.all? { |value| value.is_a?(Hash) || tables?(value) }
        "#{"[#{title(path)}]\n" unless implied}#{table(values, path)}"
      end

      def title(path)
        path.map { |key| name(key) }.join('.')
      end

      def name(key)
        key.to_s.match?(/\A[\w-]+\z/) ? key.to_s : inline(key.to_s)
      end

      def inline(value)
        case value
        when Array then "[#{value.map { |item| inline(item) }.join(', ')}]"
        when Hash then "{ #{value.map { |key, item| "#{name(key)} = #{inline(item)}" }.join(', ')} }"
        when Time then value.getutc.strftime('%FT%TZ')
        when Numeric, true, false then value.to_s
        else JSON.generate(value.to_s)
        end
      end
    end
  end
end
