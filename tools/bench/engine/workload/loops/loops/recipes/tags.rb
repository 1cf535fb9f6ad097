node['turns'].times do |i|
  tag "t#{i}"
  raise unless tagged?("t#{i}")
end
