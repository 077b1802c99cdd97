# Publishes a version of a traffic policy, and keeps the earlier ones.

locals {
  # Another spelling of the same name must not retire the record.
  channel = var.channel == null ? null : lower(trimsuffix(var.channel, "."))
}

module "imprint" {
  source = "../internal/publish"

  kind     = "traffic-policy"
  target   = "traffic-policy/${var.name}"
  channel  = local.channel
  zone_id  = lookup(var.settings, "hosted_zone_id", null)
  document = var.document

  description      = var.description
  labels           = var.labels
  actor            = var.actor
  settings         = var.settings
  wait             = var.wait
  check            = var.check
  validate         = var.validate
  fail_on_warnings = var.fail_on_warnings
  force            = var.force
  force_destroy    = var.force_destroy
  prefix           = var.prefix
}
