# Setup of the web layer: write a page, and serve it.

require 'rbconfig'
require 'shellwords'

shop = node['shop']
me = search('aws_opsworks_instance', 'self:true').first
stack = search('aws_opsworks_stack').first
home = File.join(shop['base'], me['hostname'])
address = shop['address'] || me['private_ip']
port = shop['ports'][me['hostname']] || shop['port']
server = [RbConfig.ruby, "#{home}/server.rb"].shelljoin

directory home do
  recursive true
end

template "#{home}/index.html" do
  source 'index.html.erb'
  variables greeting: shop['greeting'], hostname: me['hostname'], stack: stack['name']
end

cookbook_file "#{home}/server.rb" do
  notifies :run, 'execute[restart the web server]'
end

file "#{home}/listen" do
  content "#{address} #{port}\n"
  notifies :run, 'execute[restart the web server]'
end

execute 'restart the web server' do
  command "#{server} stop && #{server} start"
  action :nothing
end

execute 'start the web server' do
  command "#{server} start"
  not_if "#{server} status"
end
