# frozen_string_literal: true

class Chef
  class Resource
    # A file that is used as swap.
    class SwapFile < Resource
      actions :create, :remove
      default_action :create

      property :path, String, name_property: true, regex: %r{\A/[^\s\\]+\z}
      property :size, Integer, doc: 'MiB', callbacks: { 'must be positive' => ->(size) { size > 0 } }
      property :persist, BOOLEAN, default: false, doc: 'list it in /etc/fstab'
      property :timeout, Integer, default: 600
      property :swappiness, Integer
    end
  end
end
