# frozen_string_literal: true

# The first file that the co-process runs: the line to Go, and the loader of all the other files.

abort "Muster needs Ruby 2.4 or later, and this is #{RUBY_VERSION}" if (RUBY_VERSION.split('.').map(&:to_i) <=> [2, 4]) < 0

require 'json'

module Muster
  # The line to Go. See calls.go for what may be asked.
  module Host
    # An error whose message was written in Go, and so holds nothing sensitive.
    module Refusal; end

    # JSON carries only UTF-8. In a string that is not, each byte above 127 travels as one of these private characters,
    # and so does each byte of a string that has such a character already. provider/rawbytes.go is the other end.
    HIGH_BYTES = "\u0080-\u00FF"
    STAND_INS = "\u{10FF80}-\u{10FFFF}"
    STAND_IN = /[#{STAND_INS}]/.freeze

    @input = Object.send(:remove_const, :MUSTER_INPUT)
    @output = IO.new(4, 'wb')
    @output.sync = @input.close_on_exec = @output.close_on_exec = true
    @lock = Mutex.new
    @pid = Process.pid

    class << self
      def call(name, arguments = {})
        raise 'resources cannot run in a forked process' unless Process.pid == @pid

        request = JSON.generate({ 'call' => name, 'arguments' => portable(arguments) }, max_nesting: false)
        line = @lock.synchronize { @output.write("#{request}\n") && @input.gets }
        exit!(1) unless line # Go has gone
        reply = JSON.parse(line.force_encoding(Encoding::UTF_8), max_nesting: false)
        raise refusal(reply) if reply['error']

        reply['value']
      end

      # Gives a value that was saved in an earlier run its bytes back.
      def restore(value)
        case value
        when Hash then value.map { |pair| restore(pair) }.to_h
        when Array then value.map { |item| restore(item) }
        when STAND_IN then value.tr(STAND_INS, HIGH_BYTES).encode('ISO-8859-1', undef: :replace).force_encoding(Encoding::UTF_8)
        else value
        end
      end

      private

      def refusal(reply)
        Object.const_get(reply['class'] || 'RuntimeError').new.exception(reply['error']).extend(Refusal)
      end

      # Reduces a value to what JSON carries without loss.
      def portable(value)
        case value
        when Hash then value.each_with_object({}) { |(key, item), plain| plain[portable_text(key.to_s)] = portable(item) }
        when Array then value.map { |item| portable(item) }
        when Float then value.finite? ? value : value.to_s
        when Integer, true, false, nil then value
        else portable_text(value.to_s)
        end
      end

      def portable_text(text)
        return text if text.ascii_only?

        text = text.dup.force_encoding(Encoding::UTF_8) unless text.encoding == Encoding::UTF_8
        text.valid_encoding? && !STAND_IN.match?(text) ? text : text.encode('UTF-8', 'ISO-8859-1').tr(HIGH_BYTES, STAND_INS)
      end
    end
  end

  # Keeps the engine's own files compiled, since compiling them would be an eighth of a small run.
  module Bytecode
    CODE = RubyVM::InstructionSequence
    # Before Ruby 3, loading bytecode is experimental.
    @path = RUBY_VERSION >= '3' && Host.call('bytecode', RUBY_DESCRIPTION)
    @binaries = begin
      @path ? Marshal.load(File.binread(@path)) : {} # rubocop:disable Security/MarshalLoad -- Go found the folder private
    rescue StandardError
      {}
    end
    @stored = @binaries.size

    def self.evaluate(feature, name)
      return CODE.load_from_binary(@binaries[feature]).eval if @binaries.key?(feature)

      code = CODE.compile(Host.call('source', feature), name, name)
      @binaries[feature] = code.to_binary if @path
      code.eval
    end

    def self.save
      return if @binaries.size == @stored

      Dir.glob('*.bytecode*', base: File.dirname(@path)) { |old| File.delete(File.join(File.dirname(@path), old)) }
      File.open(draft = "#{@path}.#{Process.pid}", 'wb', 0o600) { |file| file.write(Marshal.dump(@binaries)) && file.fsync }
      File.rename(draft, @path)
    rescue SystemCallError
      nil # the next run is only slower
    end
  end

  # Autoloads the embedded files. The file chef/resource/ruby_block.rb defines Chef::Resource::RubyBlock,
  # a folder without a file is a plain module, and nothing else has to list either.
  module Loader
    PREFIX = '<muster>/'
    SPELLINGS = { 'dsl' => 'DSL', 'lwrp' => 'LWRP', 'json' => 'JSON', 'shellout' => 'ShellOut' }.freeze

    @camelized = { 'http' => 'HTTP', 'json_file' => 'JsonFile' } # whole names that break the rule
    @files = Host.call('features')
    @children = Hash.new { |children, folder| children[folder] = [] }
    @files.each do |feature|
      until feature == '.'
        folder = File.dirname(feature)
        break if @children[folder].include?(feature)

        @children[folder] << feature
        feature = folder
      end
    end

    class << self
      def camelize(name)
        @camelized[name] ||= name.to_s.split(/[_-]/).map { |word| SPELLINGS[word] || word.capitalize }.join.freeze
      end

      def embedded?(feature)
        @children.fetch(File.dirname(feature), []).include?(feature)
      end

      def withdraw(folder, names)
        @children[folder] -= names.map { |name| "#{folder}/#{name}" }
      end

      def constant(feature)
        return Object if feature == '.'

        constant(File.dirname(feature)).const_get(camelize(File.basename(feature)), false)
      end

      def offer(folder)
        return unless @children.key?(folder)

        owner = constant(folder)
        @children[folder].each do |feature|
          name = camelize(File.basename(feature))
          next if feature == 'muster'

          # The owner's file may have defined the constant that a folder is named for.
          owner.const_defined?(name, false) ? offer(feature) : owner.autoload(name, PREFIX + feature)
        end
      end

      def load(feature)
        owner = constant(File.dirname(feature))
        name = camelize(File.basename(feature))
        owner.send(:remove_const, name) # Ruby lets only a real file define a constant that awaits autoloading
        if @files.include?(feature)
          Bytecode.evaluate(feature, "#{PREFIX}#{feature}.rb")
        else
          owner.const_set(name, Module.new)
        end
        offer(feature)
        true
      end
    end
  end

  # Serves the embedded files, and puts off RubyGems, which takes longer to load than all the rest.
  module Require
    private

    def require(feature)
      name = File.path(feature).chomp('.rb').sub(/\Arest-?client\z/, 'rest_client')
      return Loader.load(name[Loader::PREFIX.size..-1]) if name.start_with?(Loader::PREFIX)
      return !Loader.constant(name).nil? if Loader.embedded?(name)
      return true if name.start_with?('chef/', 'ohai/', 'mixlib/shellout/', 'chef-utils') && ChefFeatures.provided?(name)

      # RubyGems 2.6 takes any `gem` that it finds for its own.
      Require.send(:remove_method, :gem) if name == 'rubygems' && Require.private_method_defined?(:gem)
      Object.const_get(:Gem) if name.start_with?('rubygems/')
      loaded = begin
        super
      rescue LoadError
        raise if Kernel.private_method_defined?(:gem_original_require) || name.start_with?('rubygems')

        Object.const_get(:Gem)
        super
      end
      OldRuby.loaded(name) if loaded
      loaded
    end

    def gem(*arguments)
      require 'rubygems'
      gem(*arguments)
    end
  end
end

# Ruby would turn these into exceptions, which a recipe might swallow.
%w[HUP INT QUIT TERM ALRM USR1 USR2].each { |signal| trap(signal, 'SYSTEM_DEFAULT') }
$stdout.sync = true
$0 = 'muster-recipes'

Object.include(Muster::Require)
Object.autoload(:Gem, 'rubygems') unless defined?(Gem)
Muster::Loader.offer('.')
Muster::Loader.offer('muster')
Muster::OldRuby.install
Muster::Run.new(Muster::Host.call('start')).call
Muster::Bytecode.save unless Chef::Config[:why_run]
