# Configure of the balancer layer: list the web hosts that are online.
# It runs whenever a host of the stack enters or leaves that status.

shop = node['shop']
me = search('aws_opsworks_instance', 'self:true').first
home = File.join(shop['base'], me['hostname'])
web = search('aws_opsworks_layer', 'shortname:web').first

hosts = search('aws_opsworks_instance', 'status:online').select do |host|
  host['layer_ids'].include?(web['layer_id'])
end
peers = hosts.map do |host|
  name = host['hostname']
  [name, shop['address'] || host['private_ip'], shop['ports'][name] || shop['port']]
end

directory home do
  recursive true
end

template "#{home}/peers" do
  source 'peers.erb'
  variables peers: peers.sort
  notifies :write, 'log[peers changed]'
end

# A real balancer would reload here.
log 'peers changed' do
  message "The web hosts are now: #{peers.map(&:first).sort.join(', ')}"
  action :nothing
end
