resource "terraform_data" "db" {}

output "id" {
  value = terraform_data.db.id
}

output "password" {
  value     = "not-a-real-one"
  sensitive = true
}
