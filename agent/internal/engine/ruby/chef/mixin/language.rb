# frozen_string_literal: true

class Chef
  module Mixin
    # Chef 10's name for the platform helpers and the data queries.
    module Language
      include Chef::DSL::PlatformIntrospection
      include Chef::DSL::DataQuery
    end
  end
end
