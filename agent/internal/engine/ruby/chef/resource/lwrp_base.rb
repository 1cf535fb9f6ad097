# frozen_string_literal: true

class Chef
  class Resource
    # The base of the files in a cookbook's resources/.
    class LWRPBase < Resource
      extend Chef::Mixin::FromFile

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

        def action(name)
          raise Chef::Exceptions::UnsupportedAction,
                "Chef 12's custom resources are not supported: move the action #{name} to a file in providers/"
        end

        def node
          Chef.node
        end
      end
    end
  end
end
