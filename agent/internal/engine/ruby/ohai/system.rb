# frozen_string_literal: true

module Ohai
  # One fresh look at the host: the built-in facts, and then the plugins in the plugin path.
  class System
    # The plugins that recipes name where they mean a fact.
    FACTS_OF_PLUGINS = { 'passwd' => %w[etc current_user], 'hostname' => %w[hostname machinename fqdn domain],
                         'network' => %w[network ipaddress ip6address macaddress], 'ruby' => %w[languages],
                         'platform' => %w[platform platform_family platform_version] }.freeze
    # These are asked of EC2 only when they are named or read.
    REMOTE = %w[ec2 cloud cloud_v2].freeze

    class << self
      # The files in the cookbooks' ohai folders.
      attr_accessor :cookbook_plugins
    end

    attr_reader :data

    def initialize(*)
      @data = Mash.new
      @started = []
      cheap, lazy = Muster::Host.call('facts').values_at('facts', 'lazy_facts')
      @facts = Muster::Facts.adapt(cheap)
      @built_in = @facts.keys + lazy - Muster::Dialect[:facts_not_yet_known]
    end

    def [](name)
      name = name.to_s
      data[name] = @facts.fetch(name) { Muster::Facts.gather(name) } if !data.key?(name) && @built_in.include?(name)
      data[name]
    end

    # Gathers every fact, or those that are named, and returns them.
    def all_plugins(names = nil)
      (@built_in - REMOTE).each { |name| self[name] } unless names
      names ? Array(names).each { |name| require_plugin(name) } : run_plugins
      data
    end

    def require_plugin(name, *)
      name = name.to_s.sub(/\Alinux::/, '')
      own = FACTS_OF_PLUGINS.fetch(name) { [name[%r{[^/]*}]] } & @built_in
      if own.empty? && providers_of(name).empty?
        raise Exceptions::AttributeNotFound, "there is no fact #{name}, and no plugin under #{Config[:plugin_path]} provides it"
      end

      own.each { |fact| self[fact] }
      run_plugins(name)
    end

    # Runs the plugins that provide a fact, or all of them, each once and after those that it depends on.
    def run_plugins(fact = nil)
      (fact ? providers_of(fact) : plugins).each do |plugin|
        next if @started.include?(plugin)

        @started << plugin
        plugin.needed.each { |needed| run_plugins(needed) }
        surviving(plugin.plugin_name) { plugin.new(self).run }
      end
      data
    end

    private

    def providers_of(fact)
      plugins.select { |plugin| plugin.provides?(fact) || plugin.plugin_name.to_s == fact }
    end

    def plugins
      @plugins ||= begin
        Plugin.all.clear
        folders = Array(Config[:plugin_path]).uniq.map { |folder| Chef::Util::PathHelper.escape_glob(folder) }
        paths = folders.flat_map { |folder| Dir.glob("#{folder}/**/*.rb").sort } + Array(System.cookbook_plugins)
        paths.each { |path| surviving(File.basename(path)) { read_plugin(path) } }
        Plugin.all.values.reject { |plugin| Config[:disabled_plugins].map(&:to_sym).include?(plugin.plugin_name) }
      end
    end

    def read_plugin(path)
      text = Muster::Source.read(path)
      text.include?('Ohai.plugin') ? TOPLEVEL_BINDING.dup.eval(text, path, 1) : Plugin.from_script(path, text)
    end

    # As in Ohai, a broken plugin does not stop the run.
    def surviving(name)
      yield
    rescue StandardError, ScriptError => e
      Chef::Log.warn("The Ohai plugin #{name} failed, so its facts may be missing: #{Muster::Failure.new(e)}")
    end
  end
end
