# frozen_string_literal: true

# Runs cookbooks' Ohai plugins. The facts that Ohai's own plugins gave come from Go.
module Ohai
  VERSION = Muster::Dialect[:ohai_version]
  Log = Chef::Log

  # The errors that plugins raise and rescue by name.
  module Exceptions
    class Exec < RuntimeError; end
    class AttributeNotFound < RuntimeError; end
  end

  # Declares a plugin. Blocks with the same name add to one plugin, each for its own platforms.
  def self.plugin(name, &body)
    Plugin.named(name.to_sym).tap { |plugin| plugin.class_eval(&body) }
  end
end
