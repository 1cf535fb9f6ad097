# frozen_string_literal: true

module Muster
  # For a provider in Ruby that runs apt or yum, and so must wait for other programs' locks.
  module PackageTools
    include Composition

    private

    def run_package_tool(*arguments)
      converge_part(Chef::Resource::Execute, arguments.join(' '), :run, command: arguments, provider: Chef::Provider::PackageTool)
    end
  end
end
