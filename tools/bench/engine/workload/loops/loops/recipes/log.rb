node['turns'].times do |i|
  Chef::Log.warn("line #{i}")
  log "message #{i}"
end
