unit = "[Unit]\nDescription=Vendor\n[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n"
file('/lib/systemd/system/vendor.service') { content unit }

systemd_unit 'vendor.service' do
  content unit.sub('Vendor', 'Own')
  action %i[create revert preset]
end
