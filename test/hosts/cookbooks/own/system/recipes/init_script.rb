cookbook_file('/etc/init.d/napper') { mode '0755' }
service 'napper' do
  supports status: true
  action node[:actions].map(&:to_sym)
end
