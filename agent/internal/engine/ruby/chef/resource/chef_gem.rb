# frozen_string_literal: true

class Chef
  class Resource
    # A gem for the Ruby that runs the recipes.
    class ChefGem < GemPackage
      properties.delete(:gem_binary)
      undef_method(:gem_binary, :gem_binary=)

      property :compile_time, BOOLEAN, doc: 'act when declared; the default in 12' if Muster::Dialect[:chef_gem_compile_time]

      def after_created
        return super unless Muster::Dialect[:chef_gem_acts_when_declared]
        return if respond_to?(:compile_time) && compile_time == false

        Array(action).each { |each_action| run_action(each_action) }
      end
    end
  end
end
