# frozen_string_literal: true

module Muster
  # Before Ruby 3, a hash at the end of a call's arguments could be its keywords. Cookbooks rely on that in their own methods.
  module OldKeywords
    KEYWORDS = %i[key keyreq keyrest].freeze
    NEEDED = RUBY_VERSION >= '3'

    # Mends each method that a cookbook's file defines.
    module Watch
      private

      def method_added(name)
        super
        OldKeywords.mend(self, name) if OldKeywords.in_cookbook?(self, name)
      end

      def singleton_method_added(name)
        super
        OldKeywords.mend(singleton_class, name) if OldKeywords.in_cookbook?(singleton_class, name)
      end
    end

    class << self
      def watch
        Module.prepend(Watch) if NEEDED
      end

      def in_cookbook?(owner, name)
        file, = owner.instance_method(name).source_location
        file && Source.cookbook_file?(file)
      rescue NameError
        false # another hook has removed it, or it is in a refinement
      end

      def mend(owner, name)
        original = owner.instance_method(name)
        kinds = original.parameters.map(&:first)
        return unless NEEDED && original.owner == owner && !(kinds & KEYWORDS).empty?

        visibility = %i[private protected public].find { |kind| owner.send("#{kind}_method_defined?", name) }
        replace(owner, name, original, kinds.count(:req))
        owner.send(visibility, name)
      end

      private

      def replace(owner, name, original, required)
        owner.send(:define_method, name) do |*arguments, &block|
          last = arguments.last
          keywords = arguments.size > required && last.is_a?(Hash) && last.keys.all?(Symbol)
          keywords ? original.bind_call(self, *arguments[0..-2], **last, &block) : original.bind_call(self, *arguments, &block)
        end
        owner.send(:ruby2_keywords, name)
      end
    end
  end
end
