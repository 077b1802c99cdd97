resource "aws_api_gateway_rest_api" "orders" {
  name = "orders"
  body = file("${path.module}/../documents/orders.yaml")
}

resource "aws_api_gateway_deployment" "orders" {
  rest_api_id = aws_api_gateway_rest_api.orders.id
  triggers    = { body = sha1(aws_api_gateway_rest_api.orders.body) }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_api_gateway_stage" "prod" {
  rest_api_id   = aws_api_gateway_rest_api.orders.id
  stage_name    = "prod"
  deployment_id = aws_api_gateway_deployment.orders.id
}

resource "aws_apigatewayv2_api" "baskets" {
  name          = "baskets"
  protocol_type = "HTTP"
  body          = file("${path.module}/baskets.yaml")

  lifecycle {
    ignore_changes = [version, description]
  }
}

resource "aws_apigatewayv2_stage" "baskets" {
  api_id      = aws_apigatewayv2_api.baskets.id
  name        = "$default"
  auto_deploy = true
}

resource "aws_appconfig_hosted_configuration_version" "flags" {
  application_id           = aws_appconfig_application.shop.id
  configuration_profile_id = aws_appconfig_configuration_profile.flags.configuration_profile_id
  content                  = file("${path.module}/../documents/flags.json")
  content_type             = "application/json"
}

resource "aws_appconfig_deployment_strategy" "instant" {
  name                           = "shop-instant"
  deployment_duration_in_minutes = 0
  growth_factor                  = 100
  replicate_to                   = "NONE"
}

resource "aws_appconfig_deployment" "prod" {
  application_id           = aws_appconfig_application.shop.id
  configuration_profile_id = aws_appconfig_configuration_profile.flags.configuration_profile_id
  configuration_version    = aws_appconfig_hosted_configuration_version.flags.version_number
  environment_id           = aws_appconfig_environment.prod.environment_id
  deployment_strategy_id   = aws_appconfig_deployment_strategy.instant.id
}

resource "aws_route53_traffic_policy" "edge" {
  name     = "edge"
  document = file("${path.module}/../documents/edge.json")
}

resource "aws_route53_traffic_policy_instance" "www" {
  hosted_zone_id         = aws_route53_zone.main.zone_id
  name                   = "www.example.com"
  ttl                    = 300
  traffic_policy_id      = aws_route53_traffic_policy.edge.id
  traffic_policy_version = aws_route53_traffic_policy.edge.version
}
