# frozen_string_literal: true

# Chef's template library, as far as cookbooks use it themselves.
module Erubis
  # Templates see the constants that cookbooks put here.
  module RubyEvaluator; end

  # A template in a string.
  class Eruby
    def initialize(text)
      @ruby = Muster::ErbCompiler.compile(text)
    end

    # The keys of a hash become instance variables.
    def evaluate(context = {})
      return context.instance_eval(@ruby) unless context.is_a?(Hash)

      evaluate(context.each_with_object(Object.new) { |(name, value), holder| holder.instance_variable_set("@#{name}", value) })
    end

    # The keys of a hash become local variables.
    def result(scope = {})
      return scope.eval(@ruby) if scope.is_a?(Binding)

      result(scope.each_with_object(TOPLEVEL_BINDING.dup) { |(name, value), locals| locals.local_variable_set(name, value) })
    end
  end
end
