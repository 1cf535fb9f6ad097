# frozen_string_literal: true

class Chef
  class Resource
    # A mounted file system, and its line in /etc/fstab.
    class Mount < Resource
      include Muster::Supports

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

      def provider_properties(action)
        super.update(supported).update(dump: dump || 0, pass: pass || 0)
      end
    end
  end
end
