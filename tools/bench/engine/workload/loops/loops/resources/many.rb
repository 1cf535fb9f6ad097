# In unified mode, each notification waits for its target.
action :run do
  node['turns'].times do |i|
    ruby_block "sender#{i}" do
      block {}
      notifies :run, "ruby_block[target#{i}]", :immediately
    end
  end
  node['turns'].times do |i|
    ruby_block "target#{i}" do
      block {}
      action :nothing
    end
  end
end
