package contract

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"imprint/internal/kind"
)

// HasSetting reports whether the kind has a use for a setting.
func (k Kind) HasSetting(key string) bool { return kindsLimitedTo(key) == nil || kind.Of(k).Takes(key) }

// kindsLimitedTo names the kinds that take a key, or none if all do.
func kindsLimitedTo(key string) []string {
	return kind.Names(func(k kind.Kind) bool { return k.Takes(key) })
}

const (
	maxSettingsBytes = 16 << 10
	maxMinutes       = 7 * 24 * 60
)

// validate checks the values, and that the kind has a use for each. A default
// value asks for nothing, so every kind takes it. An empty kind takes any key.
func (s Settings) validate(k Kind) error {
	keys, defaults, size := s.keys(), fieldsOf(Effective()), 0
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		size += unescapedSize(keys[key])
		if k != "" && !k.HasSetting(key) && string(keys[key]) != string(defaults[key]) {
			return Errorf(InvalidRequest, "settings.%s does not apply to %s targets, only to %v: remove it",
				key, k, kindsLimitedTo(key))
		}
	}
	e := Effective(s)
	var problem string
	switch {
	case size > maxSettingsBytes:
		problem = "settings take more than 16 KB: move long variables into the document"
	case e.Keep < 0:
		problem = "settings.keep must not be negative"
	case e.KeepDays < 0 || e.KeepDays > 36500:
		problem = "settings.keep_days must be from 0 to 36500"
	case e.TTL < 0 || e.TTL > 1<<31-1:
		problem = "settings.ttl must be from 0 to 2147483647"
	case e.HostedZoneID != nil && !kind.MadeOf(strings.TrimPrefix(*e.HostedZoneID, "/hostedzone/"), "", 32):
		problem = "settings.hosted_zone_id must be a zone's id, such as Z0123456789ABCDEFGHIJ"
	case e.Strategy != nil && *e.Strategy == "":
		problem = "settings.strategy must be a strategy's name or id, or \"instant\""
	case e.BakeMinutes < 0 || e.BakeMinutes > maxMinutes:
		problem = "settings.bake_minutes must be from 0 to 10080"
	case e.ConfirmMinutes < 0 || e.ConfirmMinutes > maxMinutes:
		problem = "settings.confirm_minutes must be from 0 to 10080"
	case len(e.Alarms) > 100 || slices.ContainsFunc(e.Alarms, func(a string) bool { return a == "" || len(a) > 255 }):
		problem = "settings.alarms takes up to 100 alarm names of 1 to 255 characters"
	case !slices.Contains([]string{"ignore", "prepend", "split"}, e.ImportBasePath):
		problem = "settings.import_base_path must be ignore, prepend or split"
	case e.DefaultIntegration != nil && !isBackend(*e.DefaultIntegration):
		problem = "settings.default_integration must be a Lambda function's ARN (arn:aws:lambda:<region>:<account>:function:<name>), " +
			"or an http:// or https:// URL with no query"
	default:
		return validateCanary(e.Canary)
	}
	return Errorf(InvalidRequest, "%s", problem)
}

// unescapedSize counts <, > and & as one byte each, though encoding/json spells
// them with six.
func unescapedSize(value json.RawMessage) int {
	return len(strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(value)))
}

// isBackend allows the placeholders that API Gateway itself fills.
func isBackend(text string) bool {
	const (
		function = `arn:(aws[a-z-]*|\$\{AWS::Partition\}):lambda:([a-z0-9-]+|\$\{AWS::Region\}):(\d{12}|\$\{AWS::AccountId\}):function:` +
			`([\w.:-]|\$LATEST|\$\{stageVariables\.\w+\})+`
		part = `([^\s/?#${}]|\$\{(stageVariables\.|AWS::)\w+\})`
	)
	matched, _ := regexp.MatchString(`^(`+function+`|https?://`+part+`(/|`+part+`)*)$`, text) // The pattern is valid.
	return matched && len(text) <= 2048
}

func validateCanary(steps []CanaryStep) error {
	var last float64
	for i, step := range steps {
		if step.Percent <= last || step.Percent > 100 {
			return Errorf(InvalidRequest, "settings.canary[%d].percent must be above %g and at most 100", i, last)
		}
		if step.Minutes != nil && (*step.Minutes < 0 || *step.Minutes > maxMinutes) {
			return Errorf(InvalidRequest, "settings.canary[%d].minutes must be from 0 to 10080, or absent to wait for promote", i)
		}
		last = step.Percent
	}
	return nil
}
