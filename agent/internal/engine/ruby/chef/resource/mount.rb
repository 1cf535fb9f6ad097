# frozen_string_literal: true

class Chef
  class Resource
    # A mounted file system, and its line in /etc/fstab.
    class Mount < Resource
      include Muster::Supports
      include Muster::ForeignProperties

      provided_by :mount
      actions :mount, :umount, :unmount, :remount, :enable, :disable
      default_action :mount
      features :remount

      property :mount_point, String, name_property: true
      property :device, String
      property :device_type, Symbol, default: :device, equal_to: %i[device label uuid], coerce: proc { |given| given.to_sym }
      property :fstype, String, default: 'auto'
      property :options, Array, default: ['defaults'], coerce: proc { |given| given.is_a?(String) ? given.tr(',', ' ').split : given }
      property :dump, [Integer, false], default: 0
      property :pass, [Integer, false], default: 2
      property :enabled, BOOLEAN, ruby_only: true, doc: "for a cookbook's own provider"
      property :mounted, BOOLEAN, ruby_only: true, doc: "for a cookbook's own provider"
      property :fsck_device, String, default: '-', ruby_only: true, equal_to: ['-'], doc: 'any other value is for Solaris'
      foreign_properties 'Windows', :username, :password, :domain

      def provider_properties(action)
        values = super.update(supported).update(dump: dump || 0, pass: pass || 0, command_options: command_options)
        values.update(values.select { |name, _| %i[device mount_point].include?(name) }.transform_values { |path| plain(path) })
      end

      private

      # Chef put a path both into a command line and into /etc/fstab, so recipes escape a space for either.
      def plain(path)
        return path if path.start_with?('\\\\') # a Windows share

        Muster::ShellText.word(path.gsub('\\040', ' '))
      end

      # mount itself needs the double quotes around an SELinux context, which may hold commas.
      def command_options
        text = options.empty? ? 'defaults' : options.join(',')
        text.match?(/\A[^']*context="/) ? text : Muster::ShellText.word(text)
      end
    end
  end
end
