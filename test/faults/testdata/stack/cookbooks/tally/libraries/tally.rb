# Keeps what a run shows the script beside the host's folder, whose disk may be full.
module Tally
  def self.path(node, kind)
    File.join(ENV.fetch('WORK'), "#{node['hostname']}.#{kind}")
  end

  # Adds the command's ID to HOST.ran.
  def self.count(node)
    File.open(path(node, 'ran'), 'a') { |file| file.puts File.basename(ENV.fetch('MUSTER_RUN')) }
  end
end
