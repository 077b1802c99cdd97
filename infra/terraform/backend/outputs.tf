output "prefix" {
  description = "The prefix. Whatever takes it from here is created after the stack and destroyed before it."
  value       = aws_cloudformation_stack.this.name
}

output "upload_bucket" {
  description = "The name of the bucket that takes documents."
  value       = aws_cloudformation_stack.this.outputs["UploadBucket"]
}

output "event_bus" {
  description = "The name of the bus that takes requests and carries Imprint's events."
  value       = aws_cloudformation_stack.this.outputs["EventBus"]
}

output "alert_topic" {
  description = "The ARN of the topic that gets failures and alarms."
  value       = aws_cloudformation_stack.this.outputs["AlertTopic"]
}

output "function_arns" {
  description = "The functions' ARNs, by apigateway, appconfig, trafficpolicy and domain."
  value       = { for name in keys(local.functions) : name => aws_cloudformation_stack.this.outputs["${title(name)}FunctionArn"] }
}

output "role_arns" {
  description = "The ARNs of the functions' roles, under the same names, for the policies of your keys and buckets."
  value       = { for name in keys(local.functions) : name => aws_cloudformation_stack.this.outputs["${title(name)}RoleArn"] }
}
