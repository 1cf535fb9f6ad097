# frozen_string_literal: true

# Cookbooks require mkmf for find_executable. Ruby's own aborts on a host without Ruby's C headers.
module Mkmf
  private

  def find_executable(name, path = nil)
    candidates = name.start_with?('/') ? [name] : (path || ENV['PATH']).to_s.split(':').map { |folder| File.join(folder, name) }
    candidates.find { |candidate| File.file?(candidate) && File.executable?(candidate) }
  end
  alias find_executable0 find_executable
end

Object.include(Mkmf)
