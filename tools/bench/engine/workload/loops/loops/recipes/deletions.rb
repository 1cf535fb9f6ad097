node['turns'].times do |i|
  ruby_block "kept#{i}" do
    block {}
  end
  ruby_block "r#{i}" do
    block {}
  end
  delete_resource(:ruby_block, "r#{i}")
end
