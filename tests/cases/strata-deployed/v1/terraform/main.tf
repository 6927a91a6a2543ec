variable "resources" {}
variable "SIZE" {}
variable "TOKEN" {
  sensitive = true
}

resource "terraform_data" "server" {
  for_each = var.resources
}

output "servers" {
  value = keys(terraform_data.server)
}
output "token_length" {
  value = nonsensitive(length(var.TOKEN))
}
