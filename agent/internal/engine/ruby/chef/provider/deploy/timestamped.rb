# frozen_string_literal: true

class Chef
  class Provider
    class Deploy
      # Makes a new release on every run, named after the time.
      class Timestamped < Chef::Provider::Deploy; end
    end
  end
end
