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
          type.provided_by(word)
          name_class(type, word) unless Muster::Dialect[:provides_names_the_resource]
          type.class_from_file(path)
          type.provides(word) unless Muster::ResourceType.map.holds?(word, type)
        end

        def attribute(name, *rules)
          property(name, *rules)
        end

        def run_context
          Chef.run_context
        end

        def node
          Chef.node
        end

        private

        def name_class(type, word)
          name = Muster::Loader.camelize(word)
          Resource.const_set(name, type) unless Resource.const_defined?(name, false)
          type.resource_name(word)
        end
      end
    end
  end
end
