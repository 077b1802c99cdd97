package contract

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"imprint/internal/kind"
)

// Settings is one layer of settings. A nil field leaves the key to the layer
// below: the request's, then the channel's, the target's, the stack's.
type Settings struct {
	// Prune lets retention delete the target's versions.
	Prune *bool `json:"prune,omitzero"`
	// Keep is how many of the most recently used versions always stay.
	Keep *int `json:"keep,omitzero"`
	// KeepDays is how long a version stays after its last use.
	KeepDays *int `json:"keep_days,omitzero"`
	// CreateChannel lets a release create a missing stage or record.
	CreateChannel *bool `json:"create_channel,omitzero"`
	// HostedZoneID is the zone of a record that Imprint creates.
	HostedZoneID *string `json:"hosted_zone_id,omitzero"`
	// TTL is the TTL of a record that Imprint creates.
	TTL *int64 `json:"ttl,omitzero"`
	// Variables fill ${name} in a document at publish.
	Variables Variables `json:"variables,omitzero"`
	// Strategy is an AppConfig deployment strategy, by name or id.
	Strategy *string `json:"strategy,omitzero"`
	// Canary lists the steps of a REST rollout.
	Canary []CanaryStep `json:"canary,omitzero"`
	// Alarms are CloudWatch alarm names that undo a release.
	Alarms []string `json:"alarms,omitzero"`
	// BakeMinutes is how long alarms are watched once all traffic has moved.
	BakeMinutes *int `json:"bake_minutes,omitzero"`
	// AllowWarnings accepts an API import that AWS warns about.
	AllowWarnings *bool `json:"allow_warnings,omitzero"`
	// AllowBreaking accepts an API change that can break clients.
	AllowBreaking *bool `json:"allow_breaking,omitzero"`
	// ImportBasePath is ignore, prepend or split.
	ImportBasePath *string `json:"import_base_path,omitzero"`
	// DefaultIntegration is a Lambda function's ARN or an HTTP(S) base URL: the
	// proxy integration of every operation that has none.
	DefaultIntegration *string `json:"default_integration,omitzero"`

	// Remove lists the keys that are null in JSON, which configure removes.
	Remove []string `json:"-"`
}

// CanaryStep gives a new version a share of the traffic for a time.
type CanaryStep struct {
	Percent float64 `json:"percent"`
	// Minutes is nil for a step that waits for promote.
	Minutes *int `json:"minutes,omitempty"`
}

// Variables maps names to text. In JSON a value may also be a number or a
// boolean, which stands for its text.
type Variables map[string]string

// UnmarshalJSON refuses objects, arrays and null as values.
func (v *Variables) UnmarshalJSON(data []byte) error {
	var values map[string]json.RawMessage
	if json.Unmarshal(data, &values) != nil {
		return Errorf(InvalidRequest, "settings.variables must be an object")
	}
	if values == nil {
		return nil
	}
	*v = Variables{}
	for name, raw := range values {
		if strings.ContainsAny(string(raw[:1]), "{[n") {
			return Errorf(InvalidRequest, "settings.variables: %.100q must be a string, a number or a boolean", name)
		}
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		(*v)[name] = text
	}
	return nil
}

// EffectiveSettings has a value for every key.
type EffectiveSettings struct {
	Prune              bool         `json:"prune"`
	Keep               int          `json:"keep"`
	KeepDays           int          `json:"keep_days"`
	CreateChannel      bool         `json:"create_channel"`
	HostedZoneID       *string      `json:"hosted_zone_id"`
	TTL                int64        `json:"ttl"`
	Variables          Variables    `json:"variables"`
	Strategy           *string      `json:"strategy"`
	Canary             []CanaryStep `json:"canary"`
	Alarms             []string     `json:"alarms"`
	BakeMinutes        int          `json:"bake_minutes"`
	AllowWarnings      bool         `json:"allow_warnings"`
	AllowBreaking      bool         `json:"allow_breaking"`
	ImportBasePath     string       `json:"import_base_path"`
	DefaultIntegration *string      `json:"default_integration"`
}

// Effective applies layers, lowest first, to the defaults.
func Effective(layers ...Settings) EffectiveSettings {
	var s Settings
	for _, layer := range layers {
		layer.Remove = nil
		s = s.Merge(layer)
	}
	return EffectiveSettings{
		Prune: or(s.Prune, true), Keep: or(s.Keep, 50), KeepDays: or(s.KeepDays, 90),
		CreateChannel: or(s.CreateChannel, false), HostedZoneID: s.HostedZoneID, TTL: or(s.TTL, 300),
		Variables: s.Variables, Strategy: s.Strategy,
		Canary: append([]CanaryStep{}, s.Canary...), Alarms: append([]string{}, s.Alarms...),
		BakeMinutes:   or(s.BakeMinutes, 0),
		AllowWarnings: or(s.AllowWarnings, false), AllowBreaking: or(s.AllowBreaking, true),
		ImportBasePath: or(s.ImportBasePath, "ignore"), DefaultIntegration: s.DefaultIntegration,
	}
}

func or[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

// plainSettings is Settings without its JSON methods.
type plainSettings Settings

// keys returns the JSON of each key that has a value.
func (s Settings) keys() map[string]json.RawMessage { return fieldsOf(plainSettings(s)) }

// Merge returns s with the keys of patch set or removed.
func (s Settings) Merge(patch Settings) Settings {
	keys := s.keys()
	maps.Copy(keys, patch.keys())
	for _, key := range patch.Remove {
		delete(keys, key)
	}
	var merged plainSettings
	recode(keys, &merged)
	return Settings(merged)
}

// MarshalJSON writes the keys in Remove as null.
func (s Settings) MarshalJSON() ([]byte, error) {
	keys := s.keys()
	for _, key := range s.Remove {
		keys[key] = json.RawMessage("null")
	}
	return json.Marshal(keys)
}

// UnmarshalJSON lists the null keys in Remove.
func (s *Settings) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*plainSettings)(s)); err != nil {
		return err
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if string(keys[key]) == "null" {
			s.Remove = append(s.Remove, key)
		}
	}
	return nil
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
		kinds := kind.Names(func(other kind.Kind) bool { return other.Takes(key) })
		forOthers := kinds != nil && k != "" && !kind.Of(k).Takes(key)
		if forOthers && string(keys[key]) != string(defaults[key]) {
			return Errorf(InvalidRequest, "settings.%s does not apply to %s targets, only to %v: remove it", key, k, kinds)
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
