stack: s
chef: 18
cookbooks: ./Berksfile
chef-repo: {path: ., environment: production, data-bag-secret: {env: BAG_SECRET}}
settings: {configure-wait: 1s}
layers:
  web: {setup: ["role[web]"]}
  lb: {setup: ["role[lb]"], configure: ["role[lb]"]}
