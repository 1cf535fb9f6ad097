# frozen_string_literal: true

class Chef
  class Provider
    # Runs semanage port.
    class SelinuxPort < Muster::SelinuxMapping
      private

      def kind
        'port'
      end

      def operands
        ['-p', new_resource.protocol, new_resource.port]
      end

      def type_in(listing)
        need :protocol
        listing.map { |line| line.split(/[\s,]+/) }
               .find { |_, protocol, *ports| protocol == new_resource.protocol && ports.include?(new_resource.port.to_s) }&.first
      end
    end
  end
end
