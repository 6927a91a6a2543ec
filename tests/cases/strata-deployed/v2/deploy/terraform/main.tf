resource "terraform_data" "server" {
  for_each = toset(keys(var.strata.resources))
  input    = file(local.strata_assets.texts.files["greeting.txt"])
}

output "servers" {
  value = keys(terraform_data.server)
}
output "token_length" {
  value = nonsensitive(sensitive(length(local.strata.resources.web.configuration.login)))
}
