# frozen_string_literal: true

class Chef
  class Provider
    # Changes the run's lists of handlers, which is no change to the host.
    class ChefHandler < Muster::Composite
      KINDS = %w[report exception start].freeze

      # A why-run registers nothing, since a handler would act, and its file may not be there yet.
      def action_enable
        return if lists.empty? || whyrun_mode?

        require new_resource.source if new_resource.source
        arguments = new_resource.arguments
        handler = Object.const_get(new_resource.class_name).new(*(arguments.is_a?(Hash) ? [arguments] : arguments))
        action_disable
        lists.each { |list| list << handler }
      end

      def action_disable
        name = new_resource.class_name.sub(/\A::/, '')
        lists.each { |list| list.delete_if { |handler| name.eql?(handler.class.name) } }
      end

      private

      def lists
        kinds = new_resource.type.select { |_, wanted| wanted }.keys.map(&:to_s)
        refuse("the property type may have only #{KINDS.join(', ')}") unless (kinds - KINDS).empty?
        kinds.map { |kind| Chef::Config["#{kind}_handlers"] }
      end
    end
  end
end
