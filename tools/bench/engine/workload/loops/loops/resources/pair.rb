action :run do
  ruby_block 'first' do
    block {}
    notifies :run, 'ruby_block[second]'
  end
  ruby_block 'second' do
    block {}
    action :nothing
  end
end
