systemd_unit 'teller.service' do
  content Service: { ExecStart: "/bin/sh -c 'echo #{node[:word]} >/run/told; exec sleep infinity'" }, Install: { WantedBy: 'multi-user.target' }
  action %i[create enable restart]
end
