# Adds a line to HOST/ran. It fails if HOST/fail exists, and goes on for as long as HOST/hold does.
raise 'told to fail' if File.exist?(Probe.path(node, 'fail'))

bash 'set up' do
  cwd Probe.path(node, '.')
  code <<-SH
    echo setup >> ran
    if [ -e hold ]; then
      while [ -e hold ]; do sleep 0.1; done &
      echo "#{Process.pid} $$ $!" > pids.new && mv pids.new pids
      echo 'holding on'
      wait
    fi
  SH
end
