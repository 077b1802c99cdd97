# Publishes a hosted configuration version, and keeps the earlier ones.

module "imprint" {
  source = "../internal/publish"

  kind         = "appconfig"
  target       = "appconfig/${var.application_id}/${var.profile_id}"
  channel      = var.channel
  document     = var.document
  content_type = var.content_type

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
