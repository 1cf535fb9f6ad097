# Writes the revision to HOST/release. It goes on for as long as HOST/hold-deploy exists, and fails if HOST/fail-deploy does.
search(:aws_opsworks_app, 'deploy:true').each do |app|
  file Probe.path(node, 'release') do
    content "#{app['app_source']['revision']}\n"
  end

  bash 'restart the app' do
    cwd Probe.path(node, '.')
    code <<-SH
      while [ -e hold-deploy ]; do sleep 0.1; done
      if [ -e fail-deploy ]; then echo 'cannot bind to port 8080: address in use' >&2; exit 1; fi
    SH
  end
end
