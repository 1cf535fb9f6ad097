# frozen_string_literal: true

class Chef
  class Provider
    # The base of the files in a cookbook's providers/.
    class LWRPBase < Provider
      extend Chef::Mixin::FromFile

      def whyrun_supported?
        Muster::Dialect[:lwrps_support_why_run]
      end

      class << self
        def use_inline_resources(*)
          super() unless Muster::Dialect[:unified_mode]
        end

        def build_from_file(word, path)
          name = Muster::Loader.camelize(word)
          Provider.send(:remove_const, name) if Provider.const_defined?(name, false)
          Provider.const_set(name, Class.new(self)).class_from_file(path)
        end
      end
    end
  end
end
