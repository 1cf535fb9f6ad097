node['turns'].times do |i|
  node.default['sites']["s#{i}"]['port'] = i
  raise unless node['sites']["s#{i}"]['port'] == i
end
