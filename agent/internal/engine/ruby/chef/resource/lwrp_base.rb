# frozen_string_literal: true

class Chef
  class Resource
    # The base of the files in a cookbook's resources/.
    class LWRPBase < Resource
      extend Chef::Mixin::FromFile

      def initialize(name, run_context = nil)
        super
        @action = Muster::Dialect[:lwrp_without_default_action] if @action == [:nothing]
      end

      # Chef let any resource keep a hash of features for its provider.
      def supports(features = nil)
        @supports = features || @supports || {}
      end

      class << self
        def build_from_file(word, path)
          type = Class.new(self)
          name = Muster::Loader.camelize(word)
          Resource.const_set(name, type) unless Resource.const_defined?(name, false)
          type.resource_name(word)
          type.provided_by(word)
          type.class_from_file(path)
        end

        def attribute(name, options = {})
          property(name, nil, options)
        end

        def run_context
          Chef.run_context
        end

        def node
          Chef.node
        end
      end
    end
  end
end
