service('haproxy') { action :stop }
