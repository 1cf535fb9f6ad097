resource "aws_opsworks_stack" "shop" {
  name                          = "shop"
  region                        = "us-east-1"
  service_role_arn              = "arn:aws:iam::123456789012:role/service"
  default_instance_profile_arn  = "arn:aws:iam::123456789012:instance-profile/hosts"
  default_availability_zone     = "us-east-1a"
  configuration_manager_version = "12"
  color                         = "rgb(45, 114, 184)"
  custom_json                   = jsonencode({ edition = var.edition })
  tags                          = { edition = var.edition, "only${var.edition}" = "yes" }
}

resource "aws_opsworks_custom_layer" "web" {
  stack_id                  = aws_opsworks_stack.shop.id
  name                      = "Web ${var.edition}"
  short_name                = "web"
  custom_security_group_ids = ["sg-1"]
  instance_shutdown_timeout = 60 * var.edition
  tags                      = { edition = var.edition }
  ebs_volume {
    mount_point     = "/data"
    number_of_disks = 1
    size            = 10 * var.edition
  }
}

resource "aws_opsworks_instance" "web1" {
  stack_id                = aws_opsworks_stack.shop.id
  layer_ids               = [aws_opsworks_custom_layer.web.id]
  instance_type           = var.edition == 1 ? "t3.small" : "t3.large"
  os                      = "Custom"
  ami_id                  = "ami-1"
  install_updates_on_boot = var.edition == 1
  state                   = "running"
}

resource "aws_opsworks_application" "store" {
  stack_id    = aws_opsworks_stack.shop.id
  name        = "store"
  type        = "other"
  description = "Edition ${var.edition}"
  domains     = ["store${var.edition}.example.com"]
  app_source { type = "other" }
  environment {
    key    = "EDITION"
    value  = var.edition
    secure = false
  }
}
