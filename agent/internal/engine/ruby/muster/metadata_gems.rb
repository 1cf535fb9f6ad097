# frozen_string_literal: true

module Muster
  # Installs the gems that cookbooks' metadata names, for the Ruby that runs the recipes.
  #
  # One that cannot be installed fails the run only when something cannot be loaded. Many cookbooks need their gems for a
  # few resources alone, and a host that cannot reach a gem server can run the rest.
  module MetadataGems
    # Bundler's other options, such as git, need Bundler.
    OPTIONS = %w[source require].freeze
    Need = Struct.new(:cookbook, :constraints, :source)

    @problems = {} # why each gem that is missing could not be installed

    class << self
      # A gem that several cookbooks name gets a version that suits them all.
      def install(cookbooks, run_context)
        needs = Hash.new { |all, name| all[name] = [] }
        cookbooks.each { |cookbook| cookbook.metadata.gems.each { |name, *rest| needs[name] << need(cookbook, name, rest) } }
        needs.select { |name, list| provide(name, list, run_context) }.each { |name, list| activate(name, list) }
      end

      # The cause of a LoadError, if a gem is missing. A file need not have its gem's name.
      def explain(error)
        problem = @problems[error.path] || @problems.values.first
        "#{error.path} is required here and is missing, and #{problem}" if problem && error.path
      end

      private

      def need(cookbook, name, words)
        options = words.last.is_a?(Hash) ? Mash.new(words.pop) : {}
        unknown = options.keys - OPTIONS
        return Need.new(cookbook, words.flatten, options['source']) if unknown.empty?

        raise Chef::Exceptions::UnsupportedAction,
              "the metadata of #{cookbook.name} gives the gem #{name} the option #{unknown.first}, which Muster does not support: " \
              'publish the gem, and name its server with source'
      end

      def provide(name, needs, run_context)
        resource(name, needs, run_context).run_action(:install)
        !Chef::Config[:why_run] || !Gem::Dependency.new(name, *needs.flat_map(&:constraints)).matching_specs.empty?
      rescue Mixlib::ShellOut::ShellCommandFailed => e
        reason = (e.message[/^STDERR: (.+)/m, 1] || e.message).split.join(' ').sub(/\AERROR: /, '')
        @problems[name] = "the gem #{name}, which the metadata of #{needs.first.cookbook.name} names, could not be installed: #{reason}"
        Chef::Log.warn("#{@problems[name]}; going on, until something needs it")
        false
      end

      def resource(name, needs, run_context)
        constraints = needs.flat_map(&:constraints).uniq
        servers = Array(needs.map(&:source).compact.first || Chef::Config[:rubygems_url])
        Chef::Resource::ChefGem.new(name, run_context).tap do |gem|
          gem.source_line = needs.first.cookbook.find('metadata.rb')&.+(':1')
          gem.version(constraints.join(', ')) unless constraints.empty?
          gem.options(['--conservative', *('--clear-sources' if servers.any?), *servers.map { |url| "--source=#{url}" }])
        end
      end

      # A bare require would take the newest version on the host.
      def activate(name, needs)
        Gem::Dependency.new(name, *needs.flat_map(&:constraints)).to_spec.activate
      rescue Gem::LoadError => e
        Chef::Log.warn("The gem #{name} of the cookbook #{needs.first.cookbook.name} cannot be loaded: #{e.message.lines.first.strip}")
      end
    end
  end
end
