# frozen_string_literal: true

module Muster
  # Properties that Chef had for other systems. A recipe may read one or pass it nil, but an action fails if one is set.
  module ForeignProperties
    # Declares them.
    module Declaration
      def foreign_properties(system, *names)
        names.each { |name| property name, ruby_only: true, foreign: system, doc: "is for #{system}, and fails the run" }
      end
    end

    def self.included(type)
      type.extend(Declaration)
    end

    def provider_properties(action)
      refuse_foreign_properties
      super
    end

    private

    def refuse_foreign_properties
      self.class.properties.each_value do |property|
        system = property.options[:foreign]
        next if system.nil? || [nil, false, '', [], {}].include?(public_send(property.name))

        raise Chef::Exceptions::UnsupportedAction, "the property #{property.name} is for #{system}, which is not supported: remove it"
      end
    end
  end
end
