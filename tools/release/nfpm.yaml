# The agent's .deb and .rpm. They hold no service: registering installs that.
name: muster-agent
version: ${VERSION}
arch: ${ARCHITECTURE}
section: admin
maintainer: Muster
description: |-
  Joins this host to a Muster stack, and runs the stack's Chef cookbooks.
  It does nothing until "muster-agent register --service" is run.
recommends: [ruby]
contents:
  - {src: "${AGENT}", dst: /usr/bin/muster-agent, expand: true, file_info: {mode: 0755}}
  - {src: docs/agent.md, dst: /usr/share/doc/muster-agent/agent.md, file_info: {mode: 0644}}
scripts:
  preremove: tools/release/preremove
rpm:
  buildhost: localhost
