name 'site'
version '1.0.0'
depends 'haproxy', '>= 12'
depends 'nginx', '>= 12'
