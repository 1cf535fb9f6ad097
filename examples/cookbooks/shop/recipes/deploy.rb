# Deploy of the web layer: an app's release is one page, which takes the place of the host's own.

me = search('aws_opsworks_instance', 'self:true').first

search('aws_opsworks_app', 'deploy:true').each do |app|
  remote_file File.join(node['shop']['base'], me['hostname'], 'index.html') do
    source app['app_source']['url']
  end
end
