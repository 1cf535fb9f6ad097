node[:deploy].each_key { |name| file("/etc/nginx/sites-enabled/#{name}") { action :delete } }
