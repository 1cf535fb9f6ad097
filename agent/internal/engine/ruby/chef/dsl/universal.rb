# frozen_string_literal: true

class Chef
  module DSL
    # What recipes, resources and actions can all call. Cookbooks add their own helpers here.
    module Universal
      include Chef::DSL::PlatformIntrospection
      include Chef::DSL::DataQuery
      include Chef::Mixin::ShellOut

      if Muster::Dialect[:chef_utils]
        include Muster::Helpers::Platform
        include Muster::Helpers::Hosting
        include Muster::Helpers::System
        include Chef::DSL::RenderHelpers

        def lazy(&block)
          Chef::DelayedEvaluator.new(&block)
        end

        def tagged?(*names)
          (names.flatten.map(&:to_s) - Array(node['tags'])).empty?
        end

        def logger
          Chef::Log
        end

        %i[secret chef_vault chef_vault_item chef_vault_item_for_environment].each do |word|
          define_method(word) { |*| Muster::Unsupported.refuse(word, "use an encrypted data bag, or one of the stack's secrets") }
        end
      end
    end
  end
end
