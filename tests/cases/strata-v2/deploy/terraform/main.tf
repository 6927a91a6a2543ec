output "all" {
  value = local.strata.workspace
}
