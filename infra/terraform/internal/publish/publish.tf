locals {
  # A change to one of these releases again. A change to anything else does not.
  inputs = {
    target       = var.target
    channel      = var.channel
    document     = var.document
    snapshot     = local.publishes && var.document == null ? true : null
    content_type = var.content_type
    version      = var.version_number
    from_channel = var.from_channel
    settings     = length(var.settings) > 0 ? var.settings : null
    force        = var.force ? true : null
  }
  content = { for name, value in local.inputs : name => value if value != null }

  # The provider stores an unset attribute now as null and now as an empty
  # value. Telling them apart would put a change into the next plan.
  definition = replace(jsonencode(var.definition), "/(\\w\":)(?:\"\"|\\[\\]|\\{\\}|false|0)([,}])/", "$${1}null$${2}")

  fingerprint = { content = sha256(jsonencode(local.content)), definition = sha256(local.definition) }

  request = merge(local.content, local.caller, {
    action      = var.action
    description = var.description
    labels      = length(var.labels) > 0 ? var.labels : null
    # Without a channel something else takes the outputs, so the version must exist.
    wait = var.wait || var.channel == null
    tf_module = merge(local.fingerprint, {
      step             = "apply"
      fail_on_warnings = var.fail_on_warnings
      planned_at       = plantimestamp()
    })
  })

  result = jsondecode(aws_lambda_invocation.publish.result)
}

resource "terraform_data" "content" {
  input = local.fingerprint.content
}

# Terraform deletes a removed method before it changes what depended on that
# method, going by the state. A failed publish leaves no state, so this
# resource keeps the order for it.
resource "terraform_data" "definition" {
  input = local.fingerprint.definition
}

# CREATE_ONLY, because the provider records a failed CRUD update as done. There
# is no request_id: an id would keep a channel from returning to an earlier
# document.
resource "aws_lambda_invocation" "publish" {
  function_name = local.function_name
  triggers      = { definition = terraform_data.definition.output }
  input         = jsonencode({ for name, value in local.request : name => value if value != null })

  # Where these wait for the apply, they must still see what was there before.
  depends_on = [data.aws_lambda_invocation.channel, data.aws_lambda_invocation.preview]

  lifecycle {
    ignore_changes = [input, function_name]
    # Whatever was retired is published again, and only afterwards.
    replace_triggered_by = [terraform_data.content, terraform_data.owner, aws_lambda_invocation.retire_channel.id]

    precondition {
      condition     = !local.publishes || var.document != null || length(var.definition) > 0
      error_message = "Set document, or list the resources that shape the API in definition."
    }
    precondition {
      condition     = local.publishes || (var.version_number == null) != (var.from_channel == null)
      error_message = "Set exactly one of version_number and from_channel."
    }
    precondition {
      condition     = length(local.unknown_settings) == 0
      error_message = <<-END
        settings has ${join(", ", local.unknown_settings)}, but this module takes only ${join(", ", local.setting_names)}.
        Set retention and the require_ guards with imprint configure.
      END
    }
    precondition {
      condition     = length(local.mistyped_settings) == 0
      error_message = join(" ", local.mistyped_settings)
    }
    precondition {
      condition     = var.channel != null || !var.check
      error_message = "check needs a channel. Turn it on in the release module instead."
    }
    precondition {
      condition     = !var.validate || local.preview.error == ""
      error_message = local.preview.error
    }

    # Creating terraform_data.content replaces nothing, so a change that comes
    # with the upgrade from a module that lacks it would be lost without a word.
    postcondition {
      condition = jsonencode(local.content) == jsonencode({
        for name, value in jsondecode(self.input) : name => value if contains(keys(local.inputs), name)
      })
      error_message = <<-END
        The document, channel or settings have changed together with the module's own version.
        Apply the upgrade alone first, or apply both with -replace=<this module>.module.imprint.aws_lambda_invocation.publish.
      END
    }
  }
}

# Runs once. After an upgrade from a module that left no record of its publish,
# it gives the function one.
resource "aws_lambda_invocation" "adopt" {
  function_name = local.function_name
  input = jsonencode(merge(local.caller, {
    channel   = var.channel
    tf_module = merge(local.fingerprint, { step = "adopt", result = local.result })
  }))

  lifecycle {
    ignore_changes = all
  }
}
