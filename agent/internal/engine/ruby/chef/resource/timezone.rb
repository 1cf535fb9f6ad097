# frozen_string_literal: true

class Chef
  class Resource
    # The system's time zone.
    class Timezone < Resource
      actions :set
      default_action :set

      property :timezone, String, name_property: true, regex: %r{\A\w[\w+-]*(/\w[\w+-]*)*\z}
    end
  end
end
