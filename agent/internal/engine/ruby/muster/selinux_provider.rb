# frozen_string_literal: true

module Muster
  # The base of the providers that change the SELinux policy. Where SELinux is off, they only say so.
  class SelinuxProvider < Composite
    private

    def take_action(action)
      mode == 'disabled' ? caution('nothing is done, since SELinux is off') : super
    end

    def mode
      which('getenforce') ? ask!('getenforce').strip.downcase : 'disabled'
    end
  end
end
