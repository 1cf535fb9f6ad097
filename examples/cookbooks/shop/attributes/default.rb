# Each host keeps its files in a folder of its own name under this one.
default['shop']['base'] = '/srv/shop'
default['shop']['greeting'] = 'Welcome to the shop'

# Where web hosts listen. No address means each one's private address.
default['shop']['address'] = nil
default['shop']['port'] = 8080
# Exceptions to the port, by hostname.
default['shop']['ports'] = {}
