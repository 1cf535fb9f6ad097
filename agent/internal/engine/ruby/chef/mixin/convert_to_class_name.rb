# frozen_string_literal: true

class Chef
  module Mixin
    # Between the name of a class and its word in recipes.
    module ConvertToClassName
      extend self # rubocop:disable Style/ModuleFunction

      def convert_to_class_name(word)
        word.to_s.split(/[^A-Za-z0-9]+/).map(&:capitalize).join
      end

      def convert_to_snake_case(name, namespace = nil)
        name.to_s.sub(/\A#{namespace}::/, '').gsub(/([a-z\d])([A-Z])/, '\1_\2').downcase
      end
    end
  end
end
