node['turns'].times do |i|
  node.normal['sites']["s#{i}"]['name'] = i
end
node['sites'].each_key do |site|
  node.default['sites'][site]['port'] = 80
  raise unless node['sites'][site].size == 2
end
