# frozen_string_literal: true

class Chef
  class Provider
    # Writes the pin.
    class AptPreference < Muster::Composite
      FOLDER = '/etc/apt/preferences.d'

      def action_add
        return unless debian?

        need :pin, :pin_priority
        text = text_of("Package: #{new_resource.glob || new_resource.package_name}", "Pin: #{new_resource.pin}",
                       "Pin-Priority: #{new_resource.pin_priority}")
        make_folder(FOLDER)
        put_file(path, text, mode: '0644')
      end

      def action_remove
        delete_file(path) if debian?
      end

      private

      # apt ignores a file whose name has other characters.
      def path
        "#{FOLDER}/#{new_resource.package_name.gsub('*', 'wildcard').gsub(/[^\w-]/, '_')}.pref"
      end
    end
  end
end
