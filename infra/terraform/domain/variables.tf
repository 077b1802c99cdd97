variable "domain" {
  description = "The custom domain's DNS name."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([*][.])?([A-Za-z0-9-]{1,63}[.])+[A-Za-z0-9-]{2,63}[.]?$", var.domain))
    error_message = "domain must be a DNS name, such as api.example.com."
  }
}

variable "certificate_arn" {
  description = "An ACM certificate that covers the domain. It may still be pending validation."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^arn:[a-z-]+:acm:", var.certificate_arn))
    error_message = "certificate_arn must be the ARN of an ACM certificate."
  }
}

variable "target" {
  description = "The API: the target output of the rest-api or the http-api module."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^(rest|http)-api/[A-Za-z0-9._-]+$", var.target))
    error_message = "target must be rest-api/<api> or http-api/<api>."
  }
}

variable "channel" {
  description = "The stage. Take it from whatever creates the stage, so that it exists first."
  type        = string
  nullable    = false
}

variable "base_path" {
  description = "The path under the domain that reaches the stage. Use one module for each."
  type        = string
  default     = ""
  nullable    = false
}

variable "endpoint_type" {
  description = "Either regional or edge."
  type        = string
  default     = "regional"
  nullable    = false

  validation {
    condition     = contains(["regional", "edge"], var.endpoint_type)
    error_message = "endpoint_type must be regional or edge."
  }
}

variable "hosted_zone_id" {
  description = "The zone in which Imprint writes the alias record. Leave it out to write that record yourself."
  type        = string
  default     = null
}

variable "force" {
  description = "Move the base path even if it is attached to another API. Set it when target changes to another existing API."
  type        = bool
  default     = false
  nullable    = false
}

variable "wait" {
  description = "Hold the apply until the domain is attached. Turn it off if that may take over 14 minutes, as a certificate's validation can: Imprint finishes alone."
  type        = bool
  default     = true
  nullable    = false
}

variable "prefix" {
  description = "The prefix of the Imprint stack. Take it from the backend module if that is in the same configuration."
  type        = string
  default     = "imprint"
  nullable    = false
}
