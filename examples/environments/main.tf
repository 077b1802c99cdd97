# Dev, staging and prod from one document. Dev follows the document. The others
# are pinned, so a pull request that changes a number promotes or rolls back.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "prefix" {
  description = "The prefix of the Imprint stack."
  type        = string
  default     = "imprint"
}

locals {
  versions = {
    dev     = module.orders.version
    staging = 1
    prod    = 1
  }
}

resource "aws_api_gateway_rest_api" "orders" {
  name = "orders"
}

module "orders" {
  source = "../../infra/terraform/rest-api"
  prefix = var.prefix

  api_id   = aws_api_gateway_rest_api.orders.id
  document = file("${path.module}/openapi.yaml")
}

resource "aws_api_gateway_stage" "this" {
  for_each = local.versions

  rest_api_id   = aws_api_gateway_rest_api.orders.id
  stage_name    = each.key
  deployment_id = module.orders.deployment_id
  # What differs is a stage variable, so every stage can serve the same version.
  variables = { backend = "${each.key}.backend.example.com" }

  lifecycle {
    ignore_changes = [deployment_id, canary_settings]
  }
}

module "release" {
  source   = "../../infra/terraform/release"
  for_each = local.versions
  prefix   = var.prefix

  target         = module.orders.target
  channel        = aws_api_gateway_stage.this[each.key].stage_name
  version_number = each.value
  validate       = true
  check          = true
}

output "api_id" {
  value = aws_api_gateway_rest_api.orders.id
}

output "latest_version" {
  value = module.orders.version
}
