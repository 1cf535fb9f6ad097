node.default['app']['users'] = []
node['turns'].times do |i|
  node.default['app']['users'] << { 'id' => i }
  raise unless node['app']['users'].last['id'] == i
end
