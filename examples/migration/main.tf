# The move from native resources. Apply this folder as it is. Then delete
# native.tf, rename imprint.tf.after to imprint.tf, and apply once more.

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

resource "aws_appconfig_application" "shop" {
  name = "shop"
}

resource "aws_appconfig_environment" "prod" {
  application_id = aws_appconfig_application.shop.id
  name           = "prod"
}

resource "aws_appconfig_configuration_profile" "flags" {
  application_id = aws_appconfig_application.shop.id
  name           = "flags"
  location_uri   = "hosted"
  type           = "AWS.AppConfig.FeatureFlags"
}

resource "aws_route53_zone" "main" {
  name = "example.com"
}

output "api_id" {
  value = aws_api_gateway_rest_api.orders.id
}

output "http_api_id" {
  value = aws_apigatewayv2_api.baskets.id
}

output "application_id" {
  value = aws_appconfig_application.shop.id
}

output "profile_id" {
  value = aws_appconfig_configuration_profile.flags.configuration_profile_id
}

output "environment_id" {
  value = aws_appconfig_environment.prod.environment_id
}

output "policy_id" {
  value = aws_route53_traffic_policy_instance.www.traffic_policy_id
}
