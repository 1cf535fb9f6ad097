# A shop with two roles. `make demo` publishes it with a folder and ports of its own.
stack: shop
cookbooks: ./cookbooks

json:
  shop:
    base: /srv/shop
    # These two let several hosts share one machine. Without them, each web host
    # serves on its private address, on port 8080.
    address: 127.0.0.1
    ports: {web1: 8081, web2: 8082}

layers:
  web:
    name: Web servers
    setup: [shop::web]
    shutdown: [shop::drain]
  balancer:
    name: Load balancer
    configure: [shop::peers]
