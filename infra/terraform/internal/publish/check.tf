# What a plan and an apply have to say.
#
# The data sources are not inside check blocks: there they would be "read during
# apply" in every plan, and no plan would be empty. They have no conditions,
# which would defer them behind any change to what the module takes. They do
# wait for a stack that prefix comes from, and the owner's id, where they send
# it, keeps them out of the module's first plan.

locals {
  reads = var.check || var.validate
  # A known id shows that the target is there already. A policy's name does not.
  # This is a local because a data source waits for a resource that it names.
  preview_owner = var.validate && var.kind != "traffic-policy" ? null : terraform_data.owner.id
}

data "aws_lambda_invocation" "channel" {
  count = local.reads ? 1 : 0

  function_name = local.function_name
  qualifier     = "read"
  input = jsonencode({
    target    = var.target
    channel   = var.channel
    owner     = terraform_data.owner.id
    settings  = { hosted_zone_id = var.zone_id }
    tf_module = { step = "observe" }
  })

  depends_on = [var.prefix]
}

data "aws_lambda_invocation" "preview" {
  count = local.reads ? 1 : 0

  function_name = local.function_name
  qualifier     = "read"
  input = jsonencode(merge(local.content, {
    action    = var.action
    owner     = local.preview_owner
    tf_module = { step = "preview", content = local.fingerprint.content }
  }))

  depends_on = [var.prefix]
}

locals {
  channel = jsondecode(local.reads ? data.aws_lambda_invocation.channel[0].result : jsonencode({
    applied = null, serving = null, rollback = "", drift = ""
  }))
  preview = jsondecode(local.reads ? data.aws_lambda_invocation.preview[0].result : jsonencode({
    error = "", version = null, changes = [], warnings = []
  }))

  releases_again = local.channel.applied != null && jsonencode(local.channel.applied) != jsonencode(local.fingerprint)
  keeps_rollback = local.channel.rollback == "" ? true : !local.releases_again || local.preview.version == local.channel.serving
  difference     = "${local.channel.rollback}${var.check ? local.channel.drift : ""}"

  place = trimspace("${var.target} ${coalesce(var.channel, " ")}")
  # Empty, but sensitive if the document is. A change may quote it, and Terraform then withholds the list.
  secrecy = substr(jsonencode([var.document, var.settings]), 0, 0)

  # Only the apply that published prints them, since they may not hold for long.
  just_published = try(jsondecode(aws_lambda_invocation.publish.input).tf_module.planned_at, "") == plantimestamp()
  warnings       = local.just_published ? setsubtract(local.result.warnings, var.validate ? local.preview.warnings : []) : []
}

check "channel" {
  assert {
    condition     = local.difference == ""
    error_message = local.difference
  }
  assert {
    condition     = local.keeps_rollback
    error_message = "This apply undoes the rollback of ${local.place}, by releasing there again."
  }
}

check "preview" {
  assert {
    condition     = var.validate ? length(local.preview.changes) == 0 : true
    error_message = "This apply changes ${local.place}:\n  ${join("\n  ", local.preview.changes)}${local.secrecy}"
  }
  assert {
    condition     = var.validate ? length(local.preview.warnings) == 0 : true
    error_message = join("\n", formatlist("Imprint warns: %s", local.preview.warnings))
  }
}

check "warnings" {
  assert {
    condition     = length(local.warnings) == 0
    error_message = join("\n", formatlist("Imprint warns: %s", tolist(local.warnings)))
  }
}
