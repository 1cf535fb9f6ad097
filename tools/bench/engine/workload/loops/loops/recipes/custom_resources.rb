node['turns'].times do |i|
  loops_pair "p#{i}"
end
