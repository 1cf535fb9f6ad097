# frozen_string_literal: true

class Chef
  # Lets a recipe end the run.
  class Application
    # Marks an exit that ignore_failure may swallow, as it does in Chef.
    module Fatal; end

    def self.fatal!(message, status = 1)
      Chef::Log.fatal(message)
      raise SystemExit.new(status, message.to_s).extend(Fatal)
    end
  end
end
