# frozen_string_literal: true

class Chef
  module DSL
    # Turns data into the text of a configuration file.
    module RenderHelpers
      extend self # rubocop:disable Style/ModuleFunction

      def render_json(data)
        "#{JSON.pretty_generate(Chef::Node::Immutable.thaw(data))}\n"
      end

      def render_yaml(data)
        require 'yaml'
        plain = Chef::Node::Immutable.thaw(data)
        YAML.dump(plain.is_a?(Hash) ? plain.transform_keys(&:to_s) : plain)
      end

      def render_toml(data)
        Muster::Toml.table(Chef::Node::Immutable.thaw(data))
      end
    end
  end
end
