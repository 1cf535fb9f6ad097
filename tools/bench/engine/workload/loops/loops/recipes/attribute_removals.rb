node['turns'].times do |i|
  node.default['sites']["s#{i}"]['port'] = i
end
node['turns'].times do |i|
  node.rm('sites', "s#{i}")
end
