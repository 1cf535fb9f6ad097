# A chef-repo that brings up the community's nginx and haproxy cookbooks, which its Berksfile takes from a stand-in Supermarket.

answer() { curl -fsS --max-time 5 "$@"; }

# changes HOST prints the resources that the host's last command changed.
changes() { muster logs "$1" --last 1 | sed -n 's/^ *\* //p'; }

scenario_chef_repo() {
  supermarket -port 7460 "$1" >supermarket.log 2>&1 &
  export SUPERMARKET=http://127.0.0.1:7460 BAG_SECRET=the-bag-key XDG_CACHE_HOME=$PWD/cache
  cp -r "$here"/chef-repo/. .
  check "the Berksfile is locked" eventually muster cookbooks lock
  check "the cookbooks pass the check" muster cookbooks check
  check "the stack is applied" muster apply --yes
  check "app1 installs the agent" boot_and_install app1 21
  check "app2 installs the agent" boot_and_install app2 22
  check "edge1 installs the agent" boot_and_install edge1 20
  check "a web host comes online" muster assign app1 --layer web --wait
  check "nginx has the role's port and the environment's greeting" prints '^app1 from production$' answer http://10.77.0.21:8080/
  check "the balancer comes online" muster assign edge1 --layer lb --wait
  check "HAProxy has found it" eventually prints '^app1 from production$' answer http://10.77.0.20/
  check "the statistics take the encrypted password" prints app1 answer -u ops:planted-one http://10.77.0.20:1936/
  check "no log shows it" lacks planted-one muster logs edge1
  check "a second web host comes online" muster assign app2 --layer web --wait
  check "HAProxy finds that too" eventually prints '^app2 from production$' answer http://10.77.0.20/
  check "both services start at boot" prints '^enabled enabled$' echo "$(on app1 'systemctl is-enabled nginx')" "$(on edge1 'systemctl is-enabled haproxy')"

  check "all hosts settle" eventually muster status
  local before
  before=$(on app1 'systemctl show -p MainPID nginx')$(on edge1 'systemctl show -p MainPID haproxy; stat -c %y /etc/haproxy/haproxy.cfg')
  check "a second converge passes" muster converge --wait
  check "it changes nothing on a web host" lacks . changes app1
  check "it changes nothing on the balancer" lacks . changes edge1
  check "no service has restarted" test "$before" = "$(on app1 'systemctl show -p MainPID nginx')$(on edge1 'systemctl show -p MainPID haproxy; stat -c %y /etc/haproxy/haproxy.cfg')"
  check "an audit finds no drift" muster drift --now
}
