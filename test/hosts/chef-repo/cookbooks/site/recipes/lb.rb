apt_update

haproxy_install 'package'

haproxy_config_global('') { maxconn 1000 } # a container's open files
haproxy_config_defaults ''

haproxy_listen 'admin' do
  bind '*:1936'
  mode 'http'
  stats uri: '/', auth: "ops:#{data_bag_item('vault', 'db')['password']}"
end

haproxy_frontend 'http-in' do
  bind '*:80'
  default_backend 'web'
end

peers = search(:node, "role:web AND chef_environment:#{node.chef_environment}")
haproxy_backend 'web' do
  server(peers.map { |peer| "#{peer.name} #{peer['ipaddress']}:#{peer['site']['port']}" })
end

haproxy_service 'haproxy' do
  action %i[create enable]
  delayed_action :start
  subscribes :reload, 'template[/etc/haproxy/haproxy.cfg]', :delayed
end
