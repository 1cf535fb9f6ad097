# What only a real init system, package manager and sshd can show. It follows the balancer's scenario, and uses its hosts.

# run RECIPE [JSON] runs one of cookbooks/own/system on web1.
run() { muster run "system::$1" --host web1 --custom-json "${2:-{\}}" --wait; }

changes_nothing() { run "$@" && prints ' 0 actions changed' muster logs web1; }
login() { ssh -F none -i key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=known_hosts ops@10.77.0.11 "$@"; }
refused() { ! "$@"; }

scenario_system() {
  cp -r "$here/cookbooks/own" own
  sed -i 's|^cookbooks:.*|cookbooks: [./aws, ./own]|' muster.yaml
  echo 'settings: {heartbeat: 2s, configure-wait: 1s}' >>muster.yaml
  muster apply --yes >/dev/null
  try_environment
  try_services
  try_chef18
  try_packages
  try_login
  try_upgrade
  try_reboot
  try_leaving
}

try_environment() {
  on web1 'echo "https_proxy=\"http://10.77.0.1:3128\"" >>/etc/environment; echo no_proxy=10.77.0.1 >>/etc/environment
    hostname unlisted; systemctl restart muster-agent'
  check "a recipe records its environment" run environment
  check "it has root's login, the usual umask and PATH, and the host's proxy" prints \
    '^/root root root /bin/bash 0022 /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin http://10.77.0.1:3128$' on web1 'cat /tmp/environment'
  check "the system's host name resolves" prints '^10.77.0.11 ' on web1 'getent hosts unlisted'
  check "a recipe rewrites /etc/hosts" run hosts
  check "its line and the peers' names both resolve" on web1 'getent hosts theirs lb1 web1'
}

try_services() {
  check "a unit is installed and started" run unit '{"word": "one"}'
  check "the unit is changed and restarted" run unit '{"word": "two"}'
  check "the changed unit is the one that runs" eventually prints '^two$' on web1 'cat /run/said'
  check "a second run changes nothing" changes_nothing unit '{"word": "two"}'

  for word in one two; do
    check "systemd_unit installs a unit that says $word" run declared_unit "{\"word\": \"$word\"}"
    check "that unit runs, and is enabled" eventually prints "^$word\$" on web1 'systemctl is-enabled teller; cat /run/told'
  done

  check "an init script is enabled and started" run init_script '{"actions": ["enable", "start"]}'
  check "its daemon runs" on web1 '/etc/init.d/napper status'
  check "a second run changes nothing" changes_nothing init_script '{"actions": ["enable", "start"]}'
  check "it is stopped" run init_script '{"actions": ["stop"]}'
  check "its daemon is gone" refused on web1 '/etc/init.d/napper status'

  check "a recipe leaves a process behind" run background
  check "that outlives the agent" on web1 'systemctl stop muster-agent; kill -0 "$(cat /run/left.pid)"; systemctl start muster-agent'
}

# solo RECIPE [JSON] runs one of cookbooks/own/system on web2 in the dialect 18, which is not the stack's.
solo() {
  on web2 "mkdir -p /srv/solo; cd /srv/solo; mkdir -p t/recipes; cat >t/recipes/default.rb; echo \"name 't'\" >t/metadata.rb
    echo \"cookbook_path '/srv/solo'\" >solo.rb; echo '${2:-{\}}' >node.json
    CHEF_DIALECT=18 $agent solo -c solo.rb -j node.json -o t 2>&1" <"$here/cookbooks/own/system/recipes/$1.rb"
}

try_chef18() {
  local agent
  agent=$(on web2 'readlink /proc/$(systemctl show --value -p MainPID muster-agent)/exe')
  check "Chef 18's resources rename a host, and the run knows the new name" prints 'is now renamed$' solo machine '{"word": "renamed"}'
  check "systemd and the kernel agree" prints '^renamed renamed Asia/Tokyo 77$' on web2 \
    'echo $(hostname) $(hostnamectl --static) $(timedatectl show --value -p Timezone) $(cat /proc/sys/net/core/somaxconn)'
  check "a second run changes nothing" prints ' 0 actions changed' solo machine '{"word": "renamed"}'
  check "the host gets its name back" solo machine '{"word": "web2"}'
  check "a unit is preset and reverted" solo vendor_unit
  check "it is enabled, and is the vendor's again" prints '^enabled Vendor$' on web2 \
    'echo $(systemctl is-enabled vendor) $(systemctl show --value -p Description vendor)'
}

try_packages() {
  on web1 'ruby -e "File.open(%q(/var/lib/apt/lists/lock), %q(w)) { |f| f.fcntl(6, [1, 0, 0, 0, 0].pack(%q(s!s!x4q!q!i!x4)))
    File.write(%q(/run/held), 1); sleep 0.1 until File.exist?(%q(/run/let-go)) }" >/dev/null 2>&1 &'
  eventually on web1 'test -e /run/held'
  muster run system::packages --host web1 --wait >packages.log 2>&1 &
  local waiting=$!
  check "a run says that it waits for apt's lock" eventually prints '[Ww]aiting' muster logs web1
  on web1 'touch /run/let-go'
  check "it goes on when the lock is free" wait $waiting
  check "needrestart is told to spare the agent" prints '^spared$' on web1 \
    "perl -e 'our %nrconf; do q(/etc/needrestart/needrestart.conf); print qq(spared\n) if grep { q(muster-agent.service) =~ \$_ && !\$nrconf{override_rc}{\$_} } keys %{\$nrconf{override_rc}}'"

  muster run system::slow_package --host web1 >/dev/null
  check "dpkg is at work" eventually on web1 'test -e /run/configuring'
  on web1 'systemctl restart muster-agent'
  check "after the agent's restart, the package is installed" eventually run slow_package
  check "dpkg is whole" lacks . on web1 'dpkg --audit'
}

try_login() {
  ssh-keygen -q -t ed25519 -N '' -f key
  muster users add ops --key key.pub >/dev/null
  muster users allow ops --sudo >/dev/null
  check "a user logs in by ssh, and has sudo" eventually prints '^root$' login sudo -n id -un
  muster users revoke ops >/dev/null
  check "a revoked user is refused" eventually refused login true
}

try_upgrade() {
  kill "$server"
  wait "$server" || true
  start_server new
  echo 'agent: new' >>muster.yaml
  muster apply --yes >/dev/null
  check "the agent upgrades itself" eventually prints 'new, up to date' on web1 'opsworks-agent-cli agent_report'
  check "the new agent runs recipes" run environment
}

try_reboot() {
  run init_script '{"actions": ["enable", "start"]}' >/dev/null
  # As cloud-init does at each boot.
  on web1 'echo "127.0.0.1 localhost" >/etc/hosts; touch /run/before-reboot; systemctl reboot' || true
  check "the host boots again" eventually on web1 'test ! -e /run/before-reboot; systemctl is-active muster-agent'
  check "its hosts block is back before any command" eventually on web1 'getent hosts lb1'
  check "the enabled daemons run" eventually on web1 '/etc/init.d/napper status; systemctl is-active sayer nginx'
  check "the upgraded agent is the one that runs" eventually prints 'new, up to date' on web1 'opsworks-agent-cli agent_report'
  check "it runs recipes" run environment
}

try_leaving() {
  check "web2 is deregistered" muster deregister web2 --wait
  check "its service and hosts block are gone" eventually on web2 \
    'test ! -e /etc/systemd/system/muster-agent.service; test "$(systemctl is-active muster-agent)" = inactive; test -z "$(grep lb1 /etc/hosts)"'
}
