# Lists the online hosts in HOST/peers.
Tally.count(node)
online = search(:aws_opsworks_instance, 'status:online').map { |host| host['hostname'] }
File.write(File.join(ENV.fetch('WORK'), node['hostname'], 'peers'), online.sort.join("\n"))
