# frozen_string_literal: true

module Muster
  # How a resource takes one action: guards, retries, and the choice of a provider.
  module Converging
    attr_accessor :updated

    def run_action(action, *)
      action = validate_action(action)
      @updated_by_last_action = false
      Chef.announce(:resource_action_start, self, action, nil, nil)
      Drift.judge(Drift.cause || Drift.cause_of_declaring(self)) { with_retries { take_unless_skipped(action) } }
      nil
    rescue Exception => e
      Failure.blame(e, self)
      Chef.announce(:resource_failed, self, action, e)
      raise unless ignore_failure && ignorable?(e)

      Chef::Log.public_send(ignore_failure == true ? :error : :debug, "#{Failure.new(e)}; going on, because of ignore_failure")
    ensure
      Chef::RunStatus.note_action(self) unless Commands.rehearsing?
      Chef.announce(:resource_completed, self)
    end

    # Called once the resource is declared. One with compile_time acts now, and so not at its turn.
    def complete_declaration
      notice = self.class.deprecated if self.class.respond_to?(:deprecated)
      Chef.deprecated(:resource, "#{display_name}: #{notice}") if notice
      return unless Dialect[:newer_common_properties] && compile_time

      Array(action).each { |each_action| run_action(each_action) }
      action :nothing
    end

    def should_skip?(action)
      action.to_sym == :nothing || !refusing_guard.nil?
    end

    def updated_by_last_action(flag)
      @updated ||= flag
      @updated_by_last_action = flag
    end

    def updated_by_last_action?
      @updated_by_last_action
    end

    def updated?
      @updated
    end

    # Whether an action counts as an update even if the provider in Go found nothing to do.
    def updated_by_every_action?
      false
    end

    def provider_for_action(action)
      provider_class(action).new(self, run_context).tap { |instance| instance.action = action }
    end

    def provider_class(action = :nothing)
      chosen = provider || Provision.provider_for(self, action) || (self.class.custom_provider if self.class.custom?) ||
               self.class.provided_by || resource_name
      chosen.is_a?(Class) ? chosen : Chef::Provider.named(chosen)
    end

    # Whether the action would change anything, by a why-run that is neither logged nor reported.
    def would_update?(action)
      before = updated
      Commands.rehearse { run_action(action) }
      updated_by_last_action?
    ensure
      self.updated = before
    end

    # The properties as a provider in Go takes them, with lazy values worked out.
    def provider_properties(_action)
      self.class.properties.each_value.with_object({}) do |property, values|
        next if property.options[:ruby_only]

        value = public_send(property.name)
        values[property.name] = value unless value.nil?
      end
    end

    private

    def take_unless_skipped(action)
      guard = refusing_guard unless action == :nothing
      return Chef.announce(:resource_skipped, self, action, guard) if guard || action == :nothing

      Drift.assume(:drift) unless only_if.empty? && not_if.empty?
      with_umask { provider_for_action(action).run_action(action) }
      Chef.announce(updated_by_last_action? ? :resource_updated : :resource_up_to_date, self, action)
    rescue StandardError, LoadError => e
      raise unless Chef::Config[:why_run] && Failure.for_want_of_something?(e)

      Chef::Provider::Unforeseen.new(self, run_context, e).run_action(action)
    end

    def ignorable?(error)
      return error.is_a?(StandardError) unless Dialect[:ignore_failure_takes_all]

      !error.is_a?(SystemExit) || error.is_a?(Chef::Application::Fatal)
    end

    # A resource that declares its own umask, as execute does, applies that itself.
    def with_umask
      common = Chef::Resource.properties[:umask]
      mask = umask if common&.set?(self) && common.equal?(self.class.properties[:umask])
      before = File.umask(mask.is_a?(String) ? Integer(mask, 8) : mask) if mask
      yield
    ensure
      File.umask(before) if before
    end

    def with_retries
      left = retries
      begin
        yield
      rescue StandardError => e
        raise if (left -= 1) < 0 || ignore_failure

        Chef::Log.info("#{Failure.new(Failure.blame(e, self))}; trying again in #{retry_delay} s")
        sleep retry_delay
        retry
      end
    end
  end
end
