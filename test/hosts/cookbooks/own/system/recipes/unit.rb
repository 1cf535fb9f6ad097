file '/etc/systemd/system/sayer.service' do
  content <<~UNIT
    [Service]
    ExecStart=/bin/sh -c 'echo #{node[:word]} >/run/said; exec sleep infinity'
    [Install]
    WantedBy=multi-user.target
  UNIT
  notifies :restart, 'service[sayer]'
end
service('sayer') { action %i[enable start] }
