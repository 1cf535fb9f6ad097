# frozen_string_literal: true

class Chef
  class Provider
    class Package
      # Installs gems with the gem command, and learns what is installed from the names of the specification files.
      class Rubygems < Package
        # One Ruby's gems. A subclass has command and gem_paths.
        class GemEnvironment
          def versions_of(name)
            files = gem_paths.flat_map { |path| Dir.glob("#{path}/specifications/{,default/}#{name}-[0-9]*.gemspec") }
            files.map { |file| Gem::Version.new(::File.basename(file, '.gemspec')[name.size + 1..-1][/\A[^-]+/]) }.uniq
          end

          def run(arguments, timeout = nil)
            process = Mixlib::ShellOut.new(*command, *arguments, timeout: Float(timeout || 3600))
            process.run_command
            process.error!
            process.stdout
          end

          def changed; end
        end

        # The gems of the Ruby that runs the recipes.
        class CurrentGemEnvironment < GemEnvironment
          # Gems go where this Ruby looks, whatever gemhome a gemrc names. Left alone, RubyGems 2 exits 0 after an error.
          PROGRAM = <<~RUBY
            Gem.define_singleton_method(:use_paths) { |*| }
            begin; Gem::GemRunner.new.run(ARGV); rescue Gem::SystemExitException => e; exit e.exit_code; end
          RUBY

          def command
            [RbConfig.ruby, '-rrubygems/gem_runner', '-e', PROGRAM, '--']
          end

          def gem_paths
            Gem.path | [Gem.default_dir]
          end

          def changed
            Gem.clear_paths
          end
        end

        # The gems of a gem command.
        class AlternateGemEnvironment < GemEnvironment
          @paths = {}
          singleton_class.send(:attr_reader, :paths)

          attr_reader :command

          def initialize(binary)
            super()
            @command = Muster::ShellText.words(binary, :gem_binary)
          end

          # Asks once, unless the run has since installed another Ruby. In a why-run there may be none yet.
          def gem_paths
            program = locate(command.first)
            return [] if program.nil? && Chef::Config[:why_run]
            raise Chef::Exceptions::Package, "there is no program #{command.first}: install Ruby first, or set gem_binary" unless program

            key = [command, ::File.realpath(program), ::File.mtime(program), ENV['GEM_HOME'], ENV['GEM_PATH']]
            AlternateGemEnvironment.paths[key] ||= run(%w[env gempath]).lines.last.to_s.strip.split(':')
          end

          private

          def locate(name)
            places = name.include?('/') ? [name] : ENV['PATH'].to_s.split(':').map { |folder| "#{folder}/#{name}" }
            places.find { |place| ::File.file?(place) && ::File.executable?(place) }
          end
        end

        def initialize(new_resource, run_context = nil)
          super
          @gem_env = new_resource.is_a?(Chef::Resource::ChefGem) ? CurrentGemEnvironment.new : nil
        end

        def action_install
          each_gem { |name, version| change(name, 'install', version, source_arguments) if matching(name, version).empty? }
        end

        def action_upgrade
          each_gem do |name, version|
            have = matching(name, version).max
            newest = have && !gem_file ? offered(name, version).max : nil
            change(name, 'install', newest&.to_s || version, source_arguments) if have.nil? || (newest && newest > have)
          end
        end

        def action_remove
          each_gem do |name, version|
            change(name, 'uninstall', version, ['-x', '-I', *('--all' unless version)]) unless matching(name, version).empty?
          end
        end
        alias action_purge action_remove

        private

        def gem_env
          @gem_env ||= AlternateGemEnvironment.new(new_resource.gem_binary || 'gem')
        end

        def each_gem
          return yield(packed.name, packed.version.to_s) if packed

          Array(new_resource.package_name).zip(Array(new_resource.version)) do |name, version|
            yield(name, version.to_s.empty? ? nil : version)
          end
        end

        def gem_file
          [new_resource.source, new_resource.package_name].find { |text| text.is_a?(String) && text.match?(%r{\A(?!\w+://).*\.gem\z}) }
        end

        # The specification in the gem's file, if there is one.
        def packed
          return unless gem_file && ::File.file?(gem_file)

          require 'rubygems/package'
          @packed ||= Gem::Package.new(gem_file).spec
        end

        def requirement(version)
          Gem::Requirement.new(version.to_s.split(','))
        end

        def matching(name, version)
          gem_env.versions_of(name).select { |have| requirement(version).satisfied_by?(have) }
        end

        def offered(name, version)
          listing = gem_env.run(['list', "^#{Regexp.escape(name)}$", '--remote', '--all', *source_arguments], new_resource.timeout)
          versions = listing[/^#{Regexp.escape(name)} \((.*)\)/, 1].to_s.split(',').map { |entry| Gem::Version.new(entry.split.first) }
          versions.select { |each| requirement(version).satisfied_by?(each) }
        end

        def source_arguments
          return %w[--local --ignore-dependencies] if packed&.runtime_dependencies&.empty? # RubyGems 2 would ask a server all the same

          servers = Array(new_resource.source) - [gem_file]
          alone = setting(:clear_sources) || setting(:include_default_source) == false
          [*('--clear-sources' if alone), *servers.map { |url| "--source=#{url}" }]
        end

        # A cookbook's own resource may lack these.
        def setting(name)
          new_resource.public_send(name) if new_resource.respond_to?(name)
        end

        def change(name, verb, version, arguments)
          have = gem_env.versions_of(name).sort
          target = verb == 'install' && gem_file ? [gem_file] : [name, *(['--version', version] if version)]
          arguments += ['--no-document'] if verb == 'install'
          converge_by("#{verb} the gem #{[name, *version].join(' ')} (installed: #{have.empty? ? 'none' : have.join(', ')})") do
            gem_env.run([verb, *target, '-q', *arguments, *options], new_resource.timeout)
            gem_env.changed
          end
        end

        # RubyGems 3 refuses --no-ri and --no-rdoc, which --no-document covers.
        def options
          given = new_resource.options
          given = given.flat_map { |key, value| option(key, value) } if given.is_a?(Hash)
          (given.is_a?(String) ? Muster::ShellText.words(given, :options) : Array(given)) - %w[--no-ri --no-rdoc]
        end

        def option(key, value)
          flag = key.to_s.tr('_', '-')
          return Muster::ShellText.words(value, :options) if flag == 'opts'
          return Array(value).map { |url| "--source=#{url}" } if flag == 'sources'
          return value ? ["--#{flag}"] : [] if [true, false, nil].include?(value)

          ["--#{flag}=#{value}"]
        end
      end
    end
  end
end
