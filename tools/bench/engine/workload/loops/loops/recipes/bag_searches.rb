node['turns'].times do |i|
  raise unless search(:users, "id:u#{i}").size == 1
end
