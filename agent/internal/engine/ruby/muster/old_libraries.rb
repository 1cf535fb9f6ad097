# frozen_string_literal: true

module Muster
  # Gives Ruby's libraries back what they had in Chef's Ruby. OldRuby calls each method once its library has loaded.
  module OldLibraries
    # YAML.load took aliases, dates and any class, and safe_load took its options by position.
    module Yaml
      SAFE_LOAD_OPTIONS = %i[permitted_classes permitted_symbols aliases filename].freeze

      def load(text, filename = nil, **options)
        unsafe_load(text, filename: filename, **options)
      rescue ArgumentError => e
        e.message.start_with?('unknown keyword') ? super(text, **options) : raise
      end

      def safe_load(text, *values, **options)
        super(text, **SAFE_LOAD_OPTIONS.first(values.size).zip(values).to_h, **options)
      end
    end

    # ERB.new took a safe level, a trim mode and a variable's name by position.
    module Erb
      def initialize(text, _safe_level = nil, trim_mode = nil, variable = '_erbout', **options)
        super(text, **{ trim_mode: trim_mode, eoutvar: variable }.merge(options))
      end
    end

    # Ruby 4 kept only CGI's escapes.
    module Cgi
      def parse(query)
        query.split(/[&;]/).reject(&:empty?).each_with_object(Hash.new([].freeze)) do |pair, fields|
          name, *value = pair.split('=', 2).map { |text| unescape(text) }
          fields[name] += value
        end
      end
    end

    # Cookbooks ask RubyGems for Chef's version and folder.
    module ChefGem
      def find_by_name(name, *requirements)
        name == 'chef' ? Gem.loaded_specs['chef'] : super
      end
    end

    class << self
      def yaml
        Psych.singleton_class.prepend(Yaml) if Psych::VERSION.to_i >= 4
      end

      def erb
        ERB.prepend(Erb) if ERB.instance_method(:initialize).parameters.include?(%i[key trim_mode])
      end

      def file_utils
        [FileUtils, FileUtils.singleton_class].product(FileUtils.commands).each { |owner, name| OldKeywords.mend(owner, name) }
      end

      def cgi
        CGI.extend(Cgi) if defined?(CGI) # it is not while another library is loading it
      end

      def net_http
        Net.const_set(:HTTPServerException, Net::HTTPClientException) unless Net.const_defined?(:HTTPServerException)
      end

      def openssl
        { Cipher: OpenSSL::Cipher, Digest: OpenSSL::Digest }.each do |name, type|
          type.const_set(name, type) unless type.const_defined?(name, false)
        end
      end

      def rubygems
        chef = Gem.loaded_specs['chef'] = Gem::Specification.new('chef', Chef::VERSION)
        %i[gem_dir full_gem_path].each { |name| chef.define_singleton_method(name) { Chef::CHEF_ROOT } }
        Gem::Specification.singleton_class.prepend(ChefGem)
      end
    end
  end
end
