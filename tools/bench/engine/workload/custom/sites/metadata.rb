name 'sites'
chef_version '>= 18'
depends 'bench'
