# frozen_string_literal: true

class Chef
  class Resource
    # A unit of systemd, and its file under /etc/systemd.
    class SystemdUnit < Resource
      actions :create, :delete, :enable, :disable, :reenable, :mask, :unmask, :start, :stop, :restart, :reload, :try_restart,
              :reload_or_restart, :reload_or_try_restart
      actions :preset, :revert if Muster::Dialect[:systemd_unit_presets]

      property :unit_name, String, name_property: true, regex: %r{\A[^/-][^/]*\z}, doc: 'with its suffix, such as .service'
      property :content, [String, Hash], doc: 'text, or sections of settings; a list repeats its setting'
      property :user, String, doc: "makes it a unit of that user's own systemd"
      property :triggers_reload, BOOLEAN, default: true
      property :verify, BOOLEAN, default: true, doc: 'check new content with systemd-analyze'

      def to_ini
        return content unless content.is_a?(Hash)

        content.map do |section, settings|
          lines = settings.flat_map { |setting, values| [values].flatten.map { |value| "#{setting} = #{value}\n" } }
          "[#{section}]\n#{lines.join}"
        end.join("\n")
      end
    end
  end
end
