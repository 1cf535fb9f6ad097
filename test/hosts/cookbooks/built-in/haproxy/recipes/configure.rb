template('/etc/haproxy/haproxy.cfg') { notifies :reload, 'service[haproxy]' }
service('haproxy') { action %i[enable start] }
