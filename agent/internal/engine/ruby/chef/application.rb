# frozen_string_literal: true

class Chef
  # Lets a recipe end the run.
  class Application
    def self.fatal!(message, status = 1)
      Chef::Log.fatal(message)
      raise SystemExit.new(status, message.to_s)
    end
  end
end
