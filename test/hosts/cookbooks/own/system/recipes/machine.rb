hostname node['word']
log "The host is now #{node['hostname']}"
timezone 'Asia/Tokyo'

# The host has a network namespace of its own, and this key belongs to that.
sysctl('net.core.somaxconn') { value 77 }
