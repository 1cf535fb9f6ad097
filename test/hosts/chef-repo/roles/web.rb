name 'web'
run_list 'recipe[site::web]'
default_attributes site: { port: 8080, greeting: 'from the role' }
