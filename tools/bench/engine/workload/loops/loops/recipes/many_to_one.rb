ruby_block 'target' do
  block {}
  action :nothing
end
node['turns'].times do |i|
  ruby_block "r#{i}" do
    block {}
    notifies :run, 'ruby_block[target]'
    notifies :run, 'ruby_block[target]', :immediately
  end
end
