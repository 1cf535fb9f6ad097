# frozen_string_literal: true

class Chef
  class Resource
    # A gem, for the `gem` on PATH or the one given.
    class GemPackage < Package
      UNSUPPORTED = %i[response_file response_file_variables cookbook default_release arch flush_cache allow_downgrade environment
                       overwrite_config_files anchor_package_regex].freeze

      (UNSUPPORTED & properties.keys).each do |name|
        properties.delete(name)
        undef_method(name, "#{name}=")
      end
      @allowed_actions = %i[nothing install upgrade remove purge]

      property :source, [String, Array], doc: 'a .gem file, or the URLs of gem servers'
      property :options, [String, Hash, Array], doc: 'more arguments for gem'
      property :gem_binary, String
      property :clear_sources, BOOLEAN, default: false
      property :include_default_source, BOOLEAN, default: true

      def initialize(name, run_context = nil)
        super
        @provider = Chef::Provider::Package::Rubygems
      end
    end
  end
end
