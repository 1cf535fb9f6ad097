# Writes HOST/site.conf. It goes on for as long as HOST/hold exists, and fails with the text of HOST/fail.
file Probe.path(node, 'site.conf') do
  content "listen 8080\nserver_name #{node['hostname']}\nmotto #{node['site']['motto']}\n"
end

bash 'build the assets' do
  cwd Probe.path(node, '.')
  code <<-'SH'
    for n in $(seq 200); do printf 'asset %s of 200 \033[32mcompiled\033[0m\n' "$n"; done
    cat site.conf
    while [ -e hold ]; do sleep 0.1; done
    echo 'the assets are built'
  SH
end

ruby_block 'check the site' do
  block { raise File.read(Probe.path(node, 'fail')) if File.exist?(Probe.path(node, 'fail')) }
end
