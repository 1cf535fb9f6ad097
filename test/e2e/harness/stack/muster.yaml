# The stack of every script that brings no muster.yaml of its own.
stack: shop
cookbooks: ./cookbooks
# Too slow to cover for a ring that is lost.
settings: {heartbeat: 1h, silence-timeout: 3h}
layers:
  web:
    setup: [probe::setup]
    configure: [probe::configure]
    shutdown: [probe::shutdown]
