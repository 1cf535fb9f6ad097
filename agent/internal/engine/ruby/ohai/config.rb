# frozen_string_literal: true

module Ohai
  # Ohai's settings, which may be read by name or as methods.
  class Config < Mash
    class << self
      def ohai
        Chef::Config[:ohai] ||= new(plugin_path: [], hints_path: ["#{Chef::Config[:config_dir]}/ohai/hints"], disabled_plugins: [])
      end

      def [](name)
        ohai[name]
      end

      def []=(name, value)
        ohai[name] = value
      end
    end

    def method_missing(word, *values)
      return self[word.to_s.chomp('=')] = values.first unless values.empty?

      key?(word) ? self[word] : super
    end

    def respond_to_missing?(word, _include_private)
      key?(word)
    end
  end
end
