# Publishes an HTTP API as a deployment, and keeps the earlier ones.

module "imprint" {
  source = "../internal/publish"

  function      = "apigateway"
  target        = "http-api/${var.api_id}"
  setting_names = ["create_channel", "allow_warnings", "allow_breaking", "import_base_path", "default_integration"]

  channel       = var.channel
  document      = var.document
  definition    = var.definition
  description   = var.description
  settings      = var.settings
  wait          = var.wait
  check         = var.check
  force_destroy = var.force_destroy
  prefix        = var.prefix
}
