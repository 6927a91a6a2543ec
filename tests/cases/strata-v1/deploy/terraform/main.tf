variable "SIZE" {
  default = null
}
variable "ADDRESS" {
  default = null
}
variable "RANGE" {
  default = null
}
variable "FROM_OUTSIDE" {
  default = null
}
variable "API_TOKEN" {
  default = null
}
variable "DB_PASSWORD" {
  default = null
}
variable "HIDDEN_RANGE" {
  default = null
}
variable "CACHE" {
  default = null
}
variable "BETA" {
  default = null
}
variable "TIER" {
  default = null
}
variable "resources" {
  default = null
}
