node['turns'].times do |i|
  ruby_block "target#{i}" do
    block {}
    action :nothing
  end
  ruby_block 'same' do
    block {}
    notifies :run, "ruby_block[target#{i}]"
  end
end
