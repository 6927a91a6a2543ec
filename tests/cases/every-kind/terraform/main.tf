variable "workspace_name" {}
variable "environment" {}
variable "platform_providers" {}
variable "topologies" {}
variable "resources" {}
variable "firewalls" {}
variable "dns_zones" {}
variable "networks" {}

output "all" {
  value = {
    workspace_name     = var.workspace_name
    environment        = var.environment
    platform_providers = var.platform_providers
    topologies         = var.topologies
    resources          = var.resources
    firewalls          = var.firewalls
    dns_zones          = var.dns_zones
    networks           = var.networks
  }
}
