service('nginx') { action :restart }
