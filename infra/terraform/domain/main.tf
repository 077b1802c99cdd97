# Maps a custom domain to a stage, as soon as its certificate is issued.

locals {
  function_name = "${var.prefix}-domain"
  # Another spelling of the same place must not detach it.
  place = { domain = lower(trimsuffix(var.domain, ".")), base_path = trim(var.base_path, "/") }

  attach = merge(local.place, {
    action          = "attach"
    owner           = terraform_data.owner.id
    certificate_arn = var.certificate_arn
    target          = var.target
    channel         = var.channel
    endpoint_type   = var.endpoint_type
    hosted_zone_id  = var.hosted_zone_id
    force           = var.force
    wait            = var.wait
  })
  result = jsondecode(aws_lambda_invocation.attach.result)
}

# Its id tells this module from another on the same base path, such as itself
# under a new name, whose attach may come before this one's detach.
resource "terraform_data" "owner" {}

# Acts when it is deleted, and when an update shows that the place or the
# endpoint type has become another. Terraform must never replace it by itself,
# as it would for a value that is merely unknown, since that deletes it. Earlier
# releases gave it triggers.
resource "aws_lambda_invocation" "detach" {
  function_name   = local.function_name
  lifecycle_scope = "CRUD"
  input = jsonencode(merge(local.place, {
    action        = "detach"
    owner         = terraform_data.owner.id
    endpoint_type = var.endpoint_type
    wait          = true
    tf_module     = { step = "leave" }
  }))

  # A destroy detaches before it deletes any of these.
  depends_on = [var.target, var.channel, var.certificate_arn, var.hosted_zone_id]

  lifecycle {
    ignore_changes = [triggers, function_name]

    postcondition {
      condition     = self.function_name == local.function_name
      error_message = <<-END
        This module used ${self.function_name} and would now use ${local.function_name}.
        To detach with the one and attach with the other, apply with -replace=<this module>.aws_lambda_invocation.detach.
      END
    }
  }
}

# CREATE_ONLY, because the provider records a failed CRUD update as done.
resource "aws_lambda_invocation" "attach" {
  function_name = local.function_name
  input         = jsonencode({ for name, value in local.attach : name => value if value != null })

  lifecycle {
    # Whatever was detached is attached again, and only afterwards.
    replace_triggered_by = [aws_lambda_invocation.detach.id]
  }
}
