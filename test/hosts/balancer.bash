# A static app on two hosts of a `web` layer, behind the HAProxy of an `lb` layer.

# release TEXT commits a page that says so.
release() {
  echo "$1" >git/app/index.html
  git -C git/app add .
  git -C git/app -c user.name=test -c user.email=test@example.com commit -qm "$1"
}

get() { curl -fsS --max-time 5 -H 'Host: shop.example.com' "http://10.77.0.$1/${2:-}"; }

scenario_balancer() {
  git init -q -b main git/app
  mkdir -p git/app/public/system
  touch git/app/public/system/.keep
  release first
  git daemon --listen=10.77.0.1 --reuseaddr --export-all --base-path=git &
  cp -r "$1" aws
  cat >muster.yaml <<'END'
stack: s
chef: 11.10
cookbooks: [./aws]
json: {haproxy: {global_max_connections: 2000, default_max_connections: 2000, check_interval: 1s}}   # a container's open files
layers: {lb: {type: lb}, web: {type: web}}
apps: {shop: {type: static, source: {url: "git://10.77.0.1/app", revision: main}, domains: [shop.example.com]}}
END
  check "the stack is applied" muster apply --yes
  check "web1 installs the agent" boot_and_install web1 11
  check "web2 installs the agent" boot_and_install web2 12
  check "lb1 installs the agent" boot_and_install lb1 10
  check "the web hosts come online" muster assign web1 web2 --layer web --wait
  check "the balancer comes online" muster assign lb1 --layer lb --wait
  check "HAProxy serves the app" eventually prints '^first$' get 10
  check "HAProxy has both web hosts" prints '^2$' on lb1 'grep -Ec "server web[12] 10.77.0.1[12]:80 " /etc/haproxy/haproxy.cfg'

  on web1 'echo photo >/srv/www/shop/current/public/system/upload.txt'
  release second
  check "a second release rolls out" muster deploy shop --batch 1 --wait
  for host in 11 12 10; do
    check "10.77.0.$host serves the second release" eventually prints '^second$' get $host
  done
  check "an upload outlives the deploy" prints '^photo$' get 11 public/system/upload.txt

  check "the app is stopped" muster apps stop shop --host web1 --wait
  check "its server is down" prints '^inactive$' on web1 'systemctl is-active nginx || true'
  check "the app is started" muster apps start shop --host web1 --wait
  check "it answers again" prints '^second$' get 11

  check "web2 is unassigned" muster unassign web2 --wait
  check "its server is down" prints '^inactive$' on web2 'systemctl is-active nginx || true'
  check "it leaves HAProxy's configuration" eventually lacks web2 on lb1 'cat /etc/haproxy/haproxy.cfg'
  check "HAProxy still serves the app" eventually prints '^second$' get 10
}
