# The stack of every script that brings no muster.yaml of its own.
stack: shop
cookbooks: ./cookbooks
layers:
  web:
    setup: [probe::setup]
    configure: [probe::configure]
    shutdown: [probe::shutdown]
