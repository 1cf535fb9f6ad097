apt_update

nginx_install 'distro'

nginx_config 'nginx' do
  default_site_enabled false
  notifies :restart, 'nginx_service[nginx]', :delayed
end

directory('/var/www/site') { recursive true }
file('/var/www/site/index.html') { content "#{node['hostname']} #{node['site']['greeting']}\n" }

nginx_site 'site' do
  variables 'server' => { 'listen' => [node['site']['port'].to_s], 'server_name' => ['_'], 'locations' => { '/' => { 'root' => '/var/www/site' } } }
  notifies :reload, 'nginx_service[nginx]', :delayed
end

nginx_service 'nginx' do
  action :enable
  delayed_action :start
end
