# yaml-language-server: $schema=../docs/muster.schema.json
# Machines that Muster launches. On AWS, put in an image and a subnet of your own.
stack: fleet
ec2:
  ami: ami-0123456789abcdef0
  instance-type: t4g.small
  subnet-id: subnet-0123456789abcdef0
  metadata-options: {http-tokens: required}
  tags: {project: fleet}
layers:
  web:
    heal: true
  db:
    ec2:
      instance-type: m7g.large
      disable-api-termination: true
instances:
  web:
    layers: [web]
    count: 2
  db1:
    layers: [db]
    ec2:
      root-block-device: {volume-size: 50, volume-type: gp3, encrypted: true}
      ebs-block-device:
        - device-name: /dev/sdf
          volume-size: 200
          delete-on-termination: false
