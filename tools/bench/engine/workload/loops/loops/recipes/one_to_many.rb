sender = ruby_block('sender') { block {} }
node['turns'].times do |i|
  ruby_block "r#{i}" do
    block {}
    action :nothing
    subscribes :run, 'ruby_block[sender]', :immediately
  end
  sender.notifies :run, "ruby_block[r#{i}]"
end
