# What can be said of the settings without asking the stack.

locals {
  api_settings = ["create_channel", "allow_warnings", "allow_breaking", "import_base_path", "default_integration"]
  kind_settings = {
    rest-api       = concat(local.api_settings, ["canary"])
    http-api       = local.api_settings
    appconfig      = ["strategy"]
    traffic-policy = ["create_channel", "hosted_zone_id", "ttl"]
  }
  setting_names    = concat(local.kind_settings[var.kind], ["variables", "alarms", "bake_minutes", "confirm_minutes"])
  unknown_settings = setsubtract(keys(var.settings), local.setting_names)

  # Each type is known by how its JSON begins.
  setting_types = {
    "a number"      = { json = "[0-9-]", names = ["bake_minutes", "confirm_minutes", "ttl"] }
    "true or false" = { json = "true|false", names = ["create_channel", "allow_warnings", "allow_breaking"] }
    "a list"        = { json = "\\[", names = ["alarms", "canary"] }
  }
  mistyped_settings = flatten([
    for words, type in local.setting_types : [
      for name in type.names : "settings.${name} must be ${words}."
      if !can(regex("^(null|${type.json})", jsonencode(lookup(var.settings, name, null))))
    ]
  ])
}
