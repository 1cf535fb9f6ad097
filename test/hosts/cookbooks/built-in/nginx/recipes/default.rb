package 'nginx'
file('/etc/nginx/sites-enabled/default') { action :delete }
service('nginx') { action %i[enable start] }
