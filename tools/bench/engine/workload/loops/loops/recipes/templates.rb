node['turns'].times do |i|
  node.default['sites']["s#{i}"]['port'] = i
end
node['turns'].times do |i|
  template "/srv/loops-#{i}" do
    source 'size.erb'
    variables(items: node['sites'])
  end
end
