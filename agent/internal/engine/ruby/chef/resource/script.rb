# frozen_string_literal: true

class Chef
  class Resource
    # Code for an interpreter.
    class Script < Chef::Resource::Execute
      provided_by :script

      property :command, [String, Array], name_property: true, ruby_only: true, doc: 'as in Chef, only code is run'
      property :code, String
      property :interpreter, String
      property :flags, String

      def provider_properties(action)
        Chef::Log.warn("#{display_name}: command is not run; put it in code") if self.class.properties[:command].set?(self)
        super
      end

      def guard_settings
        {}
      end

      def updated_by_every_action?
        Muster::Dialect[:skipped_script_is_updated]
      end

      private

      def name_is_command?
        false
      end
    end
  end
end
