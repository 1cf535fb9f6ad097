# frozen_string_literal: true

module Ohai
  # What a plugin's code runs in. Any other word reads the fact of that name, or with an argument sets it.
  class Plugin
    include Chef::Mixin::FromFile
    include Chef::Mixin::ShellOut
    include Chef::Mixin::Which

    class << self
      attr_reader :plugin_name, :provided, :needed, :collectors

      # The plugins that are declared, in order.
      def all
        @all ||= {}
      end

      def named(name)
        all[name] ||= Class.new(self) do
          @plugin_name = name
          @provided = []
          @needed = []
          @collectors = {}
        end
      end

      def provides(*facts)
        provided.concat(facts)
      end

      def depends(*facts)
        needed.concat(facts)
      end

      # Cookbooks' plugins always run.
      def optional(*); end

      def collect_data(*platforms, &body)
        (platforms.empty? ? [:default] : platforms.flatten).each { |platform| collectors[platform.to_sym] = body }
      end

      # A plugin of Ohai 6 is a script, which is all its own collector.
      def from_script(path, text)
        plugin = named(File.basename(path, '.rb').to_sym)
        plugin.provides(*text.scrub.scan(/^\s*provides\b(.*)/).join.scan(%r{[\w/-]+}))
        plugin.collect_data { from_file(path) }
      end

      # A fact's name may be a path, such as languages/php.
      def provides?(fact)
        provided.any? { |own| "#{own}/".start_with?("#{fact}/") || fact.start_with?("#{own}/") }
      end
    end

    def initialize(system)
      @muster_system = system
    end

    def run
      collector = self.class.collectors.values_at(:linux, :default).compact.first
      instance_eval(&collector) if collector
    end

    def data
      @muster_system.data
    end

    def [](name)
      @muster_system[name]
    end
    alias get_attribute []

    def []=(name, value)
      data[name] = value
    end
    alias set_attribute []=

    def attribute?(name)
      !self[name].nil?
    end
    alias has_key? attribute?

    # The content of a hint's file, or nil if there is none.
    def hint?(name)
      path = Config[:hints_path].map { |folder| File.join(folder, "#{name}.json") }.find { |candidate| File.file?(candidate) }
      path && (File.read(path).strip.empty? ? {} : Muster::Source.read_json(path))
    end

    def logger
      Chef::Log
    end

    def file_exist?(path)
      File.exist?(path)
    end

    def file_read(path)
      File.read(path)
    end

    def file_open(*arguments, &block)
      File.open(*arguments, &block)
    end

    def collect_os
      'linux'
    end

    # The rest is for the scripts of Ohai 6. What one provides has been read from its text.
    def provides(*); end

    def require_plugin(name, *)
      @muster_system.run_plugins(name.to_s)
    end

    def from(command)
      shell_out(command).stdout.strip
    end

    def run_command(options)
      result = Chef::Mixin::Command.output_of_command(options[:command], options)
      raise Exceptions::Exec, "#{options[:command]} failed: #{result.last}" unless options[:no_status_check] || result.first.success?

      result
    end

    def method_missing(word, *values)
      return super if word.to_s.start_with?('to_')

      self[word.to_s.chomp('=')] = values.first unless values.empty?
      self[word.to_s.chomp('=')]
    end

    def respond_to_missing?(word, _include_private)
      data.key?(word)
    end
  end
end
