# frozen_string_literal: true

module Muster
  # One run, phase by phase. The agent has registered the host and fetched the cookbooks already.
  class Run
    class << self
      # The names of the providers that live in Go.
      attr_accessor :providers
    end

    def initialize(input)
      @input = input
      Dialect.choose(input['dialect'])
      Run.providers = input['providers']
      @status = Chef::RunStatus.new
    end

    def call
      attempt do
        check_ruby
        ChefUtils.install if Dialect[:chef_utils]
        configure
        builder = NodeBuilder.new(@input)
        @status.node = builder.build
        start
        converge(builder.recipes)
        @saved = builder.to_save unless Chef::Config[:why_run]
      end
      @status.end_time = Time.now
      run_handlers(@status.success? ? :report_handlers : :exception_handlers)
      attempt { @status.success? ? Chef.announce(:run_completed, @status.node) : Chef.announce(:run_failed, @status.exception) }
      finish
    end

    private

    def attempt
      pid = Process.pid
      yield
    rescue Exception => e
      raise unless Process.pid == pid # a child that a recipe forked is ending

      @status.exception ? Chef::Log.error("An event handler failed: #{Failure.new(e)}") : @status.exception = e
    end

    def check_ruby
      return if (RUBY_VERSION.split('.').map(&:to_i) <=> Dialect[:least_ruby].split('.').map(&:to_i)) >= 0

      raise Chef::Exceptions::ConfigurationError,
            "Chef #{Dialect[:version].to_i} cookbooks need Ruby #{Dialect[:least_ruby]} or later, and this is #{RUBY_VERSION}: " \
            'install a newer one, and name it in MUSTER_RUBY unless it is the first on PATH'
    end

    def configure
      @input['config'].each { |name, value| Chef::Config[name] = value unless value.nil? || value.empty? }
      # OpsWorks ran chef-client in local mode, and cookbooks skip search and node.save under chef-solo.
      Chef::Config[:solo] = !@input['config_file'].empty?
      Chef::Config[:local_mode] = !Chef::Config[:solo]
      Chef::Config.from_file(Chef::Config[:config_file] = File.expand_path(@input['config_file'])) if Chef::Config[:solo]
      Chef::Config[:why_run] = true if @input['why_run']
      make_cache unless Chef::Config[:why_run]
    end

    def make_cache(folder = Chef::Config[:file_cache_path])
      return if File.directory?(folder)

      make_cache(File.dirname(folder))
      Dir.mkdir(folder)
    rescue SystemCallError => e
      Chef::Log.debug("No file cache: #{e.message}") # a recipe that needs it will say so
    end

    # Does what solo.rb asked for.
    def start
      Chef::Config[:event_handlers].each { |handler| Chef.events.register(handler) }
      @status.node.attributes.replace_facts(Ohai::System.new.run_plugins) if Chef::Config.key?(:ohai)
      run_handlers(:start_handlers)
    end

    def converge(recipes)
      context = Chef::RunContext.new(@status.node, Cookbooks.new(Chef::Config[:cookbook_path]))
      @status.run_context = Chef.run_context = context
      context.compiler.compile(recipes, @input['also_load'] || [])
      announcing_converge(context) { Chef::Runner.new(context).converge }
      Mixlib::ShellOut.new(context.reboot_command).run_command.error! if context.reboot_command
    end

    def announcing_converge(context)
      Chef.announce(:converge_start, context)
      yield
      Chef.announce(:converge_complete)
    rescue Exception => e
      Chef.announce(:converge_failed, e)
      raise
    end

    def run_handlers(kind)
      Chef::Config[kind].each { |handler| handler.run_report_safely(@status) }
    end

    def finish
      failure = @status.exception && Failure.new(@status.exception).to_h
      if Chef::Config[:why_run] && failure && Failure.for_want_of_something?(@status.exception)
        failure[:message] += '; a why-run installs nothing, so a real run may get further'
      end
      Host.call('finish', total: @status.resource_count, failure: failure, node: @saved)
    end
  end
end
