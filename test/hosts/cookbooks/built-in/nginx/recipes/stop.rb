service('nginx') { action :stop }
