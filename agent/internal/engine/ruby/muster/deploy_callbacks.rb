# frozen_string_literal: true

module Muster
  # How the deploy provider runs an application's callbacks and commands.
  module DeployCallbacks
    include Chef::Mixin::FromFile

    # The code is a block, the name of a file in the release, or nil for deploy/STEP.rb if there is one.
    def callback(step, code = nil)
      return recipe_eval(&code) if code.is_a?(Proc)

      file = File.expand_path(code || "deploy/#{step}.rb", release_path)
      raise Chef::Exceptions::FileNotFound, "the release has no #{code}, which #{step} names" if code && !File.file?(file)

      run_callback_from_file(file)
    end

    def run_callback_from_file(file)
      return unless File.file?(file)

      converge_by("run the callback #{file}") { Dir.chdir(release_path) { recipe_eval { from_file(file) } } }
    end

    # Evaluates a block as a recipe of its own, and converges its resources at once.
    def recipe_eval(&block)
      outer = run_context
      self.run_context = outer.create_child
      declaring(true) { instance_eval(&block) }
      declaring(false) { Chef::Runner.new(run_context).converge } # one callback may be evaluated within another
    ensure
      self.run_context = outer
    end

    # Declares an execute resource for the application's user, in the release and with the deploy's environment.
    def run(command, &block)
      declare_command(command, block) do |resource|
        %i[user group].each { |account| resource.public_send(account, new_resource.public_send(account)) if new_resource.send(account) }
        resource.cwd(release_path) unless resource.cwd
        resource.environment(new_resource.environment) if new_resource.environment && resource.environment.to_h.empty?
      end
    end

    # Declares a plain execute resource, which runs as root.
    def sudo(command, &block)
      declare_command(command, block) { |resource| resource }
    end

    def run_options(options = {})
      { user: new_resource.user, group: new_resource.group, environment: new_resource.environment }.merge(options)
    end

    # Output always goes to the log, so the options that steer it have nothing to do.
    def run_command(options)
      settings = options.reject { |name, _| %i[command log_level log_tag live_stream].include?(name) }
      command = options.fetch(:command)
      execute = part(Chef::Resource::Execute, Array(command).join(' '), settings)
      execute.command(command) if command.is_a?(Array)
      execute.run_action(:run)
    end

    private

    def declaring(now)
      before = @declaring
      @declaring = now
      yield
    ensure
      @declaring = before
    end

    # Outside a callback, as in a cookbook's patch of this provider, the command runs at once.
    def declare_command(command, block, &settings)
      return execute(command, &block).tap(&settings) if @declaring

      recipe_eval { execute(command, &block).tap(&settings) }
    end

    # A resource that does part of the deploy, and is in no collection.
    def part(type, name, settings)
      resource = type.new(name, run_context)
      resource.sensitive(new_resource.sensitive)
      settings.each { |property, value| resource.public_send(property, value) unless value.nil? }
      resource
    end
  end
end
