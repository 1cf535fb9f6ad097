# Shutdown of the web layer: stop serving.

require 'rbconfig'
require 'shellwords'

me = search('aws_opsworks_instance', 'self:true').first
server = [RbConfig.ruby, File.join(node['shop']['base'], me['hostname'], 'server.rb')].shelljoin

execute 'stop the web server' do
  command "#{server} stop"
  only_if "#{server} status"
end
