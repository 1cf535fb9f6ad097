# Finds the files that a host shares with the script.
module Probe
  def self.path(node, name)
    File.join(ENV.fetch('WORK'), node['hostname'], name)
  end
end
