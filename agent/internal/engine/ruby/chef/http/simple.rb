# frozen_string_literal: true

class Chef
  class HTTP
    # The name by which most recipes know the client.
    class Simple < HTTP; end
  end
end
