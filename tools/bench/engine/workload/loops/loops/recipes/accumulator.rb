template '/srv/loops-all' do
  source 'size.erb'
  variables(items: [])
end
node['turns'].times do |i|
  edit_resource(:template, '/srv/loops-all') { variables[:items] << i }
  find_resource(:ruby_block, "r#{i}") { block {} }
  resources("ruby_block[r#{i}]").action :nothing
end
