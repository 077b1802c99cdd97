package contract

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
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
	// Variables fill ${name} in a document. A channel's are laid over the target's.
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
	// RequireApproval makes each release wait for approve. Only configure takes it.
	RequireApproval *bool `json:"require_approval,omitzero"`
	// RequireLiveIn names the channel in which a source must have ended live
	// before it is released here. Only configure takes it.
	RequireLiveIn *string `json:"require_live_in,omitzero"`
	// ConfirmMinutes is how long a release waits for promote before it is undone.
	ConfirmMinutes *int `json:"confirm_minutes,omitzero"`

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
	RequireApproval    bool         `json:"require_approval"`
	RequireLiveIn      *string      `json:"require_live_in"`
	ConfirmMinutes     int          `json:"confirm_minutes"`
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
		RequireApproval: or(s.RequireApproval, false), RequireLiveIn: s.RequireLiveIn,
		ConfirmMinutes: or(s.ConfirmMinutes, 0),
	}
}

// LayerVariables returns the variables that fill a document for a channel. The
// channel's are laid over the target's. A request's, if it has any, replace the
// target's and are laid over the channel's.
func LayerVariables(target, channel, request Variables) Variables {
	if target == nil && channel == nil && request == nil {
		return nil
	}
	layered := Variables{}
	if request == nil {
		maps.Copy(layered, target)
	}
	maps.Copy(layered, channel)
	maps.Copy(layered, request)
	return layered
}

// Layer is where a setting's value comes from.
type Layer string

// The layers, lowest first.
const (
	DefaultLayer Layer = "default"
	StackLayer   Layer = "stack"
	TargetLayer  Layer = "target"
	ChannelLayer Layer = "channel"
)

// Sources returns, for every key, the highest layer that has it.
func Sources(stack, target, channel Settings) map[string]Layer {
	sources := map[string]Layer{}
	mark := func(layer Layer, keys map[string]json.RawMessage) {
		for key := range keys {
			sources[key] = layer
		}
	}
	mark(DefaultLayer, fieldsOf(Effective()))
	mark(StackLayer, stack.keys())
	mark(TargetLayer, target.keys())
	mark(ChannelLayer, channel.keys())
	return sources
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
