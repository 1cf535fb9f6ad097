node['turns'].times do |i|
  loops_site "s#{i}"
end
