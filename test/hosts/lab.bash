# What the scenarios share. It runs inside the lab's network, where this machine is 10.77.0.1.
cd "$LAB/work"
unset {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY MUSTER_ENDPOINT MUSTER_RUBY
export PATH=$PWD:$PATH MUSTER_DATA=$PWD/data NO_COLOR=1 AWS_EC2_METADATA_DISABLED=true
passed=0

finish() {
  local status=$?
  [[ -n ${KEEP:-} ]] || jobs -p | xargs -r kill
  echo "hosts: $passed passed, $((status != 0)) failed"
}
trap finish EXIT

# check TITLE COMMAND... ends the run unless the command succeeds. Later checks build on earlier ones.
check() {
  local title=$1
  shift
  if "$@" >check.log 2>&1; then
    passed=$((passed + 1))
    echo "ok    $title"
  else
    echo "FAIL  $title"
    tail -40 check.log
    exit 1
  fi
}

# eventually COMMAND... waits up to two minutes for the command to succeed.
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { "$@"; return; }
    sleep 0.2
  done
}

# prints PATTERN COMMAND... and lacks PATTERN COMMAND... both need the command to succeed.
prints() { "${@:2}" >output && cat output && grep -Eq -- "$1" output; }
lacks() { "${@:2}" >output && cat output && ! grep -Eq -- "$1" output; }

# on HOST SCRIPT runs a shell script there, as root.
on() { "$systemd_host" sh "$1" sh -ec "$2"; }

# start_server [RELEASE] publishes that release of the agent.
start_server() {
  muster serve --listen 10.77.0.1:7450 --agents "${1:-old}" --sweep-interval 2s >>server.log 2>&1 &
  server=$!
  eventually muster stacks
}

# boot_and_install HOST N pastes the install line into a hardened shell of a user who has sudo.
boot_and_install() {
  "$systemd_host" boot "$1" "$2" &&
    on "$1" 'useradd -m admin; echo "admin ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/admin
      echo AWS_EC2_METADATA_DISABLED=true >>/etc/environment' &&
    muster token install --hostname "$1" | on "$1" 'exec runuser -l admin -c "umask 077; sh"' &&
    eventually prints "^$1 +registered" muster instances
}
