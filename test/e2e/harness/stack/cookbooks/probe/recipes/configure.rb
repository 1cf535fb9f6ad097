# Lists the online hosts in HOST/peers.
online = search(:aws_opsworks_instance, 'status:online').map { |host| "#{host['hostname']}\n" }

file Probe.path(node, 'peers') do
  content online.sort.join
end
