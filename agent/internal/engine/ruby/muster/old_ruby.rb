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
      Timeout: 'timeout', URI: 'uri', YAML: 'yaml'
    }.freeze

    # Methods that a library adds to a core class. The library's own replaces the one made here.
    EXTENSIONS = [
      [Object, :to_yaml, 'yaml'], [String, :shellescape, 'shellwords'], [Array, :shelljoin, 'shellwords'],
      [Dir.singleton_class, :tmpdir, 'tmpdir'], [Dir.singleton_class, :mktmpdir, 'tmpdir'],
      [Time.singleton_class, :parse, 'time'], [Time, :iso8601, 'time']
    ].freeze

    class << self
      def install
        LIBRARIES.each { |name, library| Object.autoload(name, library) unless Object.const_defined?(name) }
        # Other libraries open Net too, and net/http cannot load from inside them.
        Object.const_set(:Net, Module.new).autoload(:HTTP, 'net/http') unless Object.const_defined?(:Net)
        EXTENSIONS.each { |owner, name, library| load_on_call(owner, name, library) unless owner.method_defined?(name) }
        [File, Dir].each { |owner| owner.singleton_class.send(:alias_method, :exists?, :exist?) }
        %i[Fixnum Bignum].each { |name| Object.const_set(name, Integer) unless Object.const_defined?(name) }
      end

      private

      def load_on_call(owner, name, library)
        owner.send(:define_method, name) do |*arguments, &block|
          require library
          send(name, *arguments, &block)
        end
      end
    end
  end
end
