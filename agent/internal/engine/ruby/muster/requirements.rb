# frozen_string_literal: true

module Muster
  # What a provider asserts in define_resource_requirements, before it acts.
  class Requirements
    # One assertion, as its block describes it.
    class Assertion
      def initialize
        @failure = [RuntimeError, 'an assertion of the provider failed']
        @assumption = nil
      end

      def assertion(&test)
        @test = test
      end

      def failure_message(*failure)
        @failure = failure
      end

      def whyrun(assumption)
        @assumption = assumption
      end

      def check
        return if @test.call

        Chef::Config[:why_run] && @assumption ? Chef::Log.warn(Array(@assumption).join(' ')) : raise(*@failure)
      end
    end

    def initialize
      @assertions = []
    end

    def assert(*actions, &block)
      @assertions << [actions.flatten, Assertion.new.tap(&block)]
    end

    def check(action)
      @assertions.each { |actions, assertion| assertion.check if actions.include?(action) || actions.include?(:all_actions) }
    end
  end
end
