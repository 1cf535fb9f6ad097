node['turns'].times do |i|
  ruby_block "r#{i}" do
    block {}
  end
end
