package 'git'
service('nginx') { action :nothing }

node[:deploy].select { |_, app| app[:application_type] == 'static' }.each do |name, app|
  user(app[:user]) { gid app[:group] }
  ['', '/shared', '/shared/system'].each do |folder|
    directory(app[:deploy_to] + folder) do
      owner app[:user]
      recursive true
    end
  end
  deploy app[:deploy_to] do
    repo app[:scm][:repository]
    revision app[:scm][:revision]
    user app[:user]
    group app[:group]
    %i[keep_releases purge_before_symlink symlinks symlink_before_migrate].each { |key| send(key, app[key]) }
  end
  file "/etc/nginx/sites-enabled/#{name}" do
    content "server { listen 80; server_name #{app[:domains].join(' ')}; root #{app[:deploy_to]}/current; }\n"
    notifies :reload, 'service[nginx]'
  end
end
