# frozen_string_literal: true

module Muster
  # Explains a word in a recipe or an action that names nothing.
  module UnknownWord
    class << self
      def error(word, context, bare)
        return Chef::Exceptions::NoSuchResourceType.new(message(word, context)) unless Dialect[:unknown_words_are_name_errors]

        (bare ? NameError : NoMethodError).new(message(word, context), word)
      end

      private

      def message(word, context)
        if (Catalogue.lacking & Catalogue::EARLIER).include?(word.to_s)
          "Chef #{Chef::VERSION.to_i} has no resource #{word} any more: take it from a cookbook, or use the dialect 12"
        elsif context.is_a?(Chef::Provider) && context.new_resource.class.properties.key?(word)
          "#{word} is a property: in an action, write new_resource.#{word}"
        else
          "#{word} is not a resource that Muster supports, nor a definition, method or variable of these cookbooks"
        end
      end
    end
  end
end
