# frozen_string_literal: true

class Chef
  class Resource
    # A parameter of the kernel, now and at each boot.
    class Sysctl < Resource
      actions :apply, :remove
      default_action :apply

      property :key, String, name_property: true, regex: %r{\A\w[\w./:@+-]*\z}
      property :value, String, coerce: proc { |given| Array(given).join(' ') }, doc: 'text, a number or a list'
      property :comment, [Array, String], default: []
      property :conf_dir, String, default: '/etc/sysctl.d'
      property :ignore_error, BOOLEAN, default: false, doc: 'go on if the kernel refuses the value, or lacks the key'
    end
  end
end
