# frozen_string_literal: true

class Chef
  class Provider
    # Runs setsebool.
    class SelinuxBoolean < Muster::SelinuxProvider
      def action_set
        need :value
        return if ask!('getsebool', new_resource.boolean).split.last == new_resource.value

        run('setsebool', *('-P' if new_resource.persistent), new_resource.boolean, new_resource.value)
      end
    end
  end
end
