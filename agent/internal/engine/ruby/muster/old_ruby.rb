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
      Timeout: 'timeout', URI: 'uri', YAML: 'yaml', CGI: 'cgi', RbConfig: 'rbconfig', Resolv: 'resolv', Zlib: 'zlib'
    }.freeze

    # Methods that a library adds to a core class. The library's own replaces the one made here.
    EXTENSIONS = [
      [Object, :to_yaml, 'yaml'], [String, :shellescape, 'shellwords'], [Array, :shelljoin, 'shellwords'],
      [Dir.singleton_class, :tmpdir, 'tmpdir'], [Dir.singleton_class, :mktmpdir, 'tmpdir'],
      [Time.singleton_class, :parse, 'time'], [Time, :iso8601, 'time'], [Time, :httpdate, 'time'], [Time, :rfc2822, 'time'],
      [String, :shellsplit, 'shellwords'], [Array, :to_set, 'set'], [Object, :URI, 'uri'], [Object, :Pathname, 'pathname']
    ].freeze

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
        Object.const_set(:Net, Module.new).autoload(:HTTP, 'net/http') unless Object.const_defined?(:Net)
        EXTENSIONS.each { |owner, name, library| load_on_call(owner, name, library) unless defines?(owner, name) }
        [File, Dir].each { |owner| owner.singleton_class.send(:alias_method, :exists?, :exist?) }
        %i[Fixnum Bignum].each { |name| Object.const_set(name, Integer) unless Object.const_defined?(name) }
        restore_methods
        Module.prepend(UriEscapes) # URI itself is loaded late, and by many ways
      end

      private

      def defines?(owner, name)
        owner.method_defined?(name) || owner.private_method_defined?(name)
      end

      def restore_methods
        { taint: proc { self }, untaint: proc { self }, tainted?: proc { false }, '=~': proc { |_| } }.each do |name, body|
          Kernel.send(:define_method, name, &body) unless defines?(Object, name)
        end
      end

      def load_on_call(owner, name, library)
        owner.send(:define_method, name) do |*arguments, &block|
          owner.send(:remove_method, name) # it would hide one that the library puts in Kernel
          require library
          send(name, *arguments, &block)
        end
      end
    end
  end
end
