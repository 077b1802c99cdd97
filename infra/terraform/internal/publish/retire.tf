# A retire acts when it is deleted, and when an update shows that the target or
# the channel has become another. Terraform must never replace one by itself,
# since that deletes it. Earlier releases gave them triggers.

locals {
  # No actor: one that differs from run to run would put a change into every plan.
  retire = merge(local.caller, {
    action    = "retire"
    actor     = "terraform"
    purge     = var.force_destroy
    wait      = true
    tf_module = { step = "leave", holds_target = local.publishes }
  })
}

resource "aws_lambda_invocation" "retire_target" {
  function_name   = local.function_name
  lifecycle_scope = "CRUD"
  # The target is not the release module's to retire, and a dry run does nothing.
  input = jsonencode(merge(local.retire, { if_last = true, dry_run = !local.publishes }))

  lifecycle {
    ignore_changes = [triggers, function_name]

    postcondition {
      condition     = self.function_name == local.function_name
      error_message = <<-END
        This module used ${self.function_name} and would now use ${local.function_name}.
        To retire from the one and go on with the other, apply with -replace=<this module>.module.imprint.aws_lambda_invocation.retire_target.
      END
    }
  }
}

resource "aws_lambda_invocation" "retire_channel" {
  function_name   = local.function_name
  lifecycle_scope = "CRUD"
  input           = jsonencode(merge(local.retire, { channel = var.channel, dry_run = var.channel == null }))

  # AWS deletes no zone that holds a record.
  depends_on = [aws_lambda_invocation.retire_target, var.zone_id]

  lifecycle {
    ignore_changes       = [triggers, function_name]
    replace_triggered_by = [aws_lambda_invocation.retire_target.id]
  }
}
