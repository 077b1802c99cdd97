variable "target" {
  description = "The target, such as a publishing module's output of that name."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^((rest-api|http-api|traffic-policy)|appconfig/[^/]+)/[^/]+$", var.target))
    error_message = "target must be rest-api/<api>, http-api/<api>, appconfig/<application>/<profile> or traffic-policy/<policy>."
  }
}

variable "channel" {
  description = "The stage, environment or record to move. Take it from its resource, so that it exists first."
  type        = string
  nullable    = false

  validation {
    condition     = var.channel != ""
    error_message = "channel must name a stage, an environment or a record."
  }
}

variable "version_number" {
  description = "The version to release: a publishing module's version output, or a number that pins the channel."
  type        = number
  default     = null

  validation {
    condition     = var.version_number == null || can(regex("^[1-9][0-9]*$", var.version_number))
    error_message = "version_number must be a whole number from 1, as imprint history lists it."
  }
}

variable "from_channel" {
  description = "Release what this other channel serves at that moment. The module does not follow it afterwards."
  type        = string
  default     = null
}

variable "description" {
  description = "Kept with the next release. Changing it makes none."
  type        = string
  default     = null
}

# Not an object type, which would drop a misspelt key without a word.
variable "settings" {
  description = "Settings for this module's releases, over the stored ones, such as canary, strategy, alarms and bake_minutes."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can(keys(var.settings))
    error_message = "settings must be an object, such as { bake_minutes = 10 }."
  }
}

variable "wait" {
  description = "Hold the apply until the release is live, and fail it otherwise. Turn it off for a rollout longer than 14 minutes."
  type        = bool
  default     = true
  nullable    = false
}

variable "check" {
  description = "Warn at plan time when the channel serves another version than this module's."
  type        = bool
  default     = false
  nullable    = false
}

variable "labels" {
  description = "Up to 20 strings kept with the next release, such as the commit."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "actor" {
  description = "Who the history says made the next release."
  type        = string
  default     = "terraform"
  nullable    = false
}

variable "validate" {
  description = "Make a dry run at plan time, which fails on a bad setting and lists what would change."
  type        = bool
  default     = false
  nullable    = false
}

variable "fail_on_warnings" {
  description = "Fail the apply, before anything moves, if Imprint has a warning."
  type        = bool
  default     = false
  nullable    = false
}

variable "force" {
  description = "Release even while an alarm fires, or a version that an alarm took off."
  type        = bool
  default     = false
  nullable    = false
}

variable "force_destroy" {
  description = "On leaving a stage or record, delete it if Imprint created it. Apply it before the destroy."
  type        = bool
  default     = false
  nullable    = false
}

variable "prefix" {
  description = "The prefix of the Imprint stack. Take it from the backend module if that is in the same configuration."
  type        = string
  default     = "imprint"
  nullable    = false
}
