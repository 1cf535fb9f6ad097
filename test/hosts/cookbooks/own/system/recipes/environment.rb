execute 'echo $HOME $USER $LOGNAME $SHELL $(umask) $PATH $https_proxy >/tmp/environment'
execute "getent hosts #{node['hostname']} #{node['fqdn']} #{node['hostname']}.localdomain"
