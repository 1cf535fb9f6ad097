# frozen_string_literal: true

class Chef
  class Resource
    # A refresh of apt's lists. It does nothing on a host without apt.
    class AptUpdate < Resource
      actions :periodic, :update
      default_action :periodic

      property :name, String, default: '' if Muster::Dialect[:nameless_resources]
      property :frequency, Integer, default: 86_400, doc: 'seconds for which the lists count as fresh'
    end
  end
end
