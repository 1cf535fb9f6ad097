# frozen_string_literal: true

class Chef
  class Resource
    # Ruby that runs in the converge phase.
    class RubyBlock < Resource
      provided_by :ruby_block
      actions :run, :create
      default_action :run

      property :block_name, String, name_property: true
      property :block, Proc
      alias block_property block

      def block(&body)
        block_property(*[body].compact)
      end
    end
  end
end
