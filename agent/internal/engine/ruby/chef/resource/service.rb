# frozen_string_literal: true

class Chef
  class Resource
    # A service of the host's init system.
    class Service < Resource
      include Muster::Supports
      include Muster::ForeignProperties

      provided_by :host_service
      actions :enable, :disable, :start, :stop, :restart, :reload, :mask, :unmask
      features :status, :restart, :reload

      property :service_name, String, name_property: true
      property :pattern, String, doc: "finds it among the processes, if it has no status; the service's name unless set"
      %i[start stop status restart reload].each { |verb| property :"#{verb}_command", [String, false] }
      property :init_command, String, doc: 'the init script, if it is not in /etc/init.d'
      property :priority, [Integer, String, Hash], doc: "has no effect, and says so: the script's header sets the order"
      property :timeout, Numeric, doc: 'seconds; an hour unless set'
      property :user, String, doc: "for a unit of that user's own systemd"
      property :run_levels, Array, coerce: proc { |levels| Array(levels).map { |level| Integer(level) } }, doc: 'for an init script'
      foreign_properties 'Upstart', :parameters
      foreign_properties 'Solaris', :options
      property :masked, BOOLEAN, ruby_only: true, doc: "for a cookbook's own provider"
      property :running, BOOLEAN, ruby_only: true, doc: "for a cookbook's own provider"
      property :enabled, BOOLEAN, ruby_only: true, doc: "for a cookbook's own provider"

      def initialize(name, run_context = nil)
        super
        @service_name = @name
      end

      def provider_properties(action)
        values = super.select { |_, value| value }
        if values.delete(:priority) && action == :enable
          Chef::Log.warn("#{display_name}: priority has no effect, since init systems now order services by their dependencies")
        end
        # A single backslash is one of systemd's own escapes.
        values[:service_name] = Muster::ShellText.word(service_name) if service_name.match?(/["']|\\\\/)
        values.update(supports: supported, family: node['platform_family'], init: provider.respond_to?(:init) ? provider.init : nil)
      end
    end
  end
end
