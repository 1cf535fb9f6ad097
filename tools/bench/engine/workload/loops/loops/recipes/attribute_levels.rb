node.normal['sites']['first']['port'] = 0
node['turns'].times do |i|
  %i[default normal override default_unless normal_unless].each { |level| node.send(level)['sites']["s#{i}"][level] = i }
  raise unless node['sites']["s#{i}"].size == 5
end
