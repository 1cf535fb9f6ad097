directory('/tmp/slow/DEBIAN') { recursive true }
file '/tmp/slow/DEBIAN/control' do
  content "Package: slow\nVersion: 1\nArchitecture: all\nMaintainer: a <a@example.com>\nDescription: slow to configure\n"
end
file '/tmp/slow/DEBIAN/postinst' do
  content "#!/bin/sh\ntouch /run/configuring\nsleep 3\n"
  mode '0755'
end
execute('dpkg-deb --build /tmp/slow') { creates '/tmp/slow.deb' }
dpkg_package('slow') { source '/tmp/slow.deb' }
