# frozen_string_literal: true

module Muster
  # The properties that cron and cron_d share.
  module CronSchedule
    RANGES = { minute: 0..59, hour: 0..23, day: 1..31, month: 1..12, weekday: 0..7 }.freeze
    WEEKDAYS = %w[sunday monday tuesday wednesday thursday friday saturday].freeze
    NAMES = { month: %w[jan feb mar apr may jun jul aug sep oct nov dec], weekday: WEEKDAYS.map { |day| day[0, 3] } }.freeze
    TIME_OUT = %w[preserve-status foreground kill-after signal duration].freeze

    class << self
      def included(type)
        RANGES.each_key { |field| declare_field(type, field) }
        type.property :command, String
        type.property :user, String, default: 'root'
        %i[mailto path home shell].each { |name| type.property name, String }
        type.property :environment, Hash, default: {}
        declare_time_out(type) if Dialect[:cron_checks_schedule]
      end

      def text(field, given)
        text = given.to_s
        text = (WEEKDAYS.index(text.downcase) || text).to_s if field == :weekday && (given.is_a?(Symbol) || Dialect[:cron_checks_schedule])
        return text if Dialect[:cron_checks_schedule] || !text.match?(/\A\d+\z/) || text.to_i <= RANGES[field].max

        raise RangeError, "the #{field} must be at most #{RANGES[field].max}, not #{text}"
      end

      private

      def declare_field(type, field)
        rule = "must be *, or numbers from #{RANGES[field].min} to #{RANGES[field].max} with commas, ranges and steps"
        type.property field, String, default: '*', coerce: proc { |given| CronSchedule.text(field, given) },
                                     callbacks: Dialect[:cron_checks_schedule] ? { rule => ->(text) { valid?(field, text) } } : {}
      end

      def valid?(field, text)
        !text.empty? && text.split(',', -1).all? do |item|
          ends = item.match(%r{\A(?:\*|(\w+)(?:-(\w+))?)(?:/\d+)?\z})&.captures&.compact
          ends&.all? { |word| word.match?(/\A\d+\z/) ? RANGES[field].cover?(word.to_i) : NAMES[field]&.include?(word.downcase) }
        end
      end

      def declare_time_out(type)
        known = ->(given) { given.empty? || (given.key?('duration') && (given.keys - TIME_OUT).empty?) }
        type.property :time_out, Hash, default: {}, ruby_only: true, doc: "seconds, or timeout's #{TIME_OUT.join(', ')}",
                                       coerce: proc { |given| given.is_a?(Hash) ? Mash.new(given) : { 'duration' => given } },
                                       callbacks: { "must have a duration, and nothing but #{TIME_OUT.join(', ')}" => known }
      end
    end

    def command_with_time_out
      return command if command.nil? || !respond_to?(:time_out) || time_out.empty?

      require 'shellwords'
      switches = TIME_OUT.first(2).select { |name| time_out[name].to_s.casecmp?('true') }.map { |name| "--#{name}" }
      valued = TIME_OUT[2, 2].select { |name| time_out[name] }.flat_map { |name| ["--#{name}", time_out[name]] }
      "#{['timeout', *switches, *valued, time_out['duration']].shelljoin} #{command}"
    end

    private

    # cron takes a line with nothing after its = for a job, and refuses the whole table.
    def variable(key, value, quoted)
      return "#{key}=#{value}" if value.match?(/\A(["']).*\1\z/)

      quoted || value.strip.empty? ? %(#{key}="#{value}") : "#{key}=#{value}"
    end
  end
end
