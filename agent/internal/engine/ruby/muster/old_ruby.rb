# frozen_string_literal: true

module Muster
  # What cookbooks could take for granted in Chef's Ruby: libraries that were already loaded, and
  # methods that later Rubies dropped.
  module OldRuby
    LIBRARIES = {
      Base64: 'base64', Date: 'date', DateTime: 'date', Digest: 'digest', ERB: 'erb', Etc: 'etc', FileUtils: 'fileutils',
      Forwardable: 'forwardable', IPAddr: 'ipaddr', Logger: 'logger', Open3: 'open3', OpenSSL: 'openssl',
      OpenStruct: 'ostruct', Pathname: 'pathname', SecureRandom: 'securerandom', Set: 'set', Shellwords: 'shellwords',
      Singleton: 'singleton', Socket: 'socket', StringIO: 'stringio', TCPSocket: 'socket', Tempfile: 'tempfile',
      Timeout: 'timeout', URI: 'uri', YAML: 'yaml', CGI: 'cgi', RbConfig: 'rbconfig', Resolv: 'resolv', Zlib: 'zlib',
      CSV: 'csv', Find: 'find', Monitor: 'monitor', OpenURI: 'open-uri', SocketError: 'socket', UDPSocket: 'socket', TCPServer: 'socket'
    }.freeze

    # Methods that a library adds to a core class. The library's own replaces the one made here.
    EXTENSIONS = [
      [Object, :to_yaml, 'yaml'], [String, :shellescape, 'shellwords'], [Array, :shelljoin, 'shellwords'],
      [Dir.singleton_class, :tmpdir, 'tmpdir'], [Dir.singleton_class, :mktmpdir, 'tmpdir'],
      [Time.singleton_class, :parse, 'time'], [Time, :iso8601, 'time'], [Time, :httpdate, 'time'], [Time, :rfc2822, 'time'],
      [String, :shellsplit, 'shellwords'], [Array, :to_set, 'set'], [Object, :URI, 'uri'], [Object, :Pathname, 'pathname']
    ].freeze

    CONSTANTS = { Fixnum: Integer, Bignum: Integer, TRUE: true, FALSE: false, NIL: nil }.freeze

    # The libraries that have changed since, each with the method of OldLibraries that mends it once it is loaded.
    MENDED = { 'cgi' => :cgi, 'cgi/escape' => :cgi, 'erb' => :erb, 'fileutils' => :file_utils, 'net/http' => :net_http,
               'openssl' => :openssl, 'psych' => :yaml, 'rubygems' => :rubygems }.freeze

    # What any object could call without a receiver.
    module Functions
      private

      def open(target, *arguments, &block)
        return super unless target.to_s.b.match?(%r{\A(https?|ftp)://}i)

        require 'open-uri'
        URI(target).open(*arguments, &block)
      end
      ruby2_keywords :open if respond_to?(:ruby2_keywords, true)

      # Without a block, the word is a property or a definition's parameter.
      def timeout(*arguments, &block)
        block ? Timeout.timeout(*arguments, &block) : method_missing(:timeout, *arguments)
      end

      # Ruby 3.4 changed how a frame names its method, and cookbooks parse frames.
      if (RUBY_VERSION.split('.').map(&:to_i) <=> [3, 4]) > 0
        def caller(start = 1, length = nil)
          frames = caller_locations(1)
          frames = start.is_a?(Range) ? frames[start] : frames[start, length || frames.size]
          frames&.map { |frame| "#{frame.path}:#{frame.lineno}:in `#{frame.base_label}'" }
        end
      end
    end

    # Recipes rescue Net::HTTPServerException and its kin without having used Net::HTTP.
    module NetClasses
      def const_missing(name)
        require('net/http') ? const_get(name) : super
      end
    end

    # URI.escape and its kin, which Ruby 3 dropped.
    module UriEscapes
      NAMES = { escape: :escape, encode: :escape, unescape: :unescape, decode: :unescape }.freeze

      def method_missing(word, *arguments)
        NAMES.key?(word) && name == 'URI' ? URI::RFC2396_Parser.new.public_send(NAMES[word], *arguments) : super
      end

      def respond_to_missing?(word, include_private)
        (NAMES.key?(word) && name == 'URI') || super
      end
    end

    class << self
      def install
        LIBRARIES.each { |name, library| Object.autoload(name, library) unless Object.const_defined?(name) }
        # Other libraries open Net too, and net/http cannot load from inside them.
        Object.const_set(:Net, Module.new).extend(NetClasses).autoload(:HTTP, 'net/http') unless Object.const_defined?(:Net)
        EXTENSIONS.each { |owner, name, library| load_on_call(owner, name, library) unless defines?(owner, name) }
        [File, Dir].each { |owner| owner.singleton_class.send(:alias_method, :exists?, :exist?) }
        CONSTANTS.each { |name, value| Object.const_set(name, value) unless Object.const_defined?(name) }
        restore_methods
        Module.prepend(UriEscapes) # URI itself is loaded late, and by many ways
      end

      def loaded(library)
        OldLibraries.public_send(MENDED[library]) if MENDED.key?(library)
      end

      private

      def defines?(owner, name)
        owner.method_defined?(name) || owner.private_method_defined?(name)
      end

      def restore_methods
        { taint: proc { self }, untaint: proc { self }, tainted?: proc { false }, '=~': proc { |_| } }.each do |name, body|
          Kernel.send(:define_method, name, &body) unless defines?(Object, name)
        end
        [Hash, ENV.singleton_class].each { |owner| owner.send(:alias_method, :index, :key) unless defines?(owner, :index) }
        Object.include(Functions)
        # Ruby 4 has Pathname from the start, but these only after a require.
        return if Object.autoload?(:Pathname)

        %i[find rmtree].each { |name| load_on_call(Pathname, name, 'pathname') unless defines?(Pathname, name) }
      end

      def load_on_call(owner, name, library)
        owner.send(:define_method, name) do |*arguments, &block|
          owner.send(:remove_method, name) # it would hide one that the library puts in Kernel
          require library
          send(name, *arguments, &block)
        end
        owner.send(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
      end
    end
  end
end
