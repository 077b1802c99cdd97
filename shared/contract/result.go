package contract

import (
	"encoding/json"
	"time"
)

// State says how far a request has come.
type State string

// Queued, RollingOut and Baking are finished in the background; the rest are
// final. Skipped answers a Terraform call that must do nothing.
const (
	Queued     State = "queued"
	RollingOut State = "rolling_out"
	Baking     State = "baking"
	Planned    State = "planned"
	Published  State = "published"
	Live       State = "live"
	RolledBack State = "rolled_back"
	Superseded State = "superseded"
	Failed     State = "failed"
	Retired    State = "retired"
	Skipped    State = "skipped"
)

// Pending reports whether work goes on in the background.
func (s State) Pending() bool { return s == Queued || s == RollingOut || s == Baking }

// Field is a result field that only some kinds have. It is left out for the
// other kinds, and is null while Value is empty.
type Field[T comparable] struct {
	Present bool
	Value   T
}

// IsZero tells encoding/json to leave the field out.
func (f Field[T]) IsZero() bool { return !f.Present }

// MarshalJSON writes the bare value, or null.
func (f Field[T]) MarshalJSON() ([]byte, error) {
	var empty T
	if f.Value == empty {
		return []byte("null"), nil
	}
	return json.Marshal(f.Value)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (f *Field[T]) UnmarshalJSON(data []byte) error {
	f.Present = true
	return json.Unmarshal(data, &f.Value)
}

// KindFields name a version as Terraform's arguments take it.
type KindFields struct {
	DeploymentID         Field[string] `json:"deployment_id,omitzero"`
	ConfigurationVersion Field[string] `json:"configuration_version,omitzero"`
	TrafficPolicyID      Field[string] `json:"traffic_policy_id,omitzero"`
	TrafficPolicyVersion Field[int64]  `json:"traffic_policy_version,omitzero"`
}

// Result answers publish, release, rollback, promote and abort.
type Result struct {
	Target  string `json:"target"`
	Version *int64 `json:"version"`
	KindFields
	Digest *string `json:"digest"`
	// SourceDigest is the digest before variables are filled, and so the same in
	// every channel and account.
	SourceDigest *string `json:"source_digest"`
	// Created says that this request made the version, or would in a dry run.
	Created         bool     `json:"created"`
	Channel         *string  `json:"channel"`
	ReleaseID       *string  `json:"release_id"`
	State           State    `json:"state"`
	PreviousVersion *int64   `json:"previous_version"`
	Reason          *string  `json:"reason"`
	Warnings        []string `json:"warnings"`
	// Changes is present in a dry run. It compares the version with what the
	// channel serves or, without a channel, with the latest version.
	Changes []Change `json:"changes,omitzero"`
	// VersionNumber is present only in answer to the hand-written payload.
	VersionNumber Field[int64] `json:"VersionNumber,omitzero"`
}

// Change is one difference in meaning between two documents.
type Change struct {
	// Type is added, removed or changed.
	Type string `json:"type"`
	// Path names what changed: a route, a flag, a rule, a key.
	Path string `json:"path"`
	// Detail says how, and may quote values from the documents.
	Detail string `json:"detail"`
	// Breaking marks an API change that can break existing clients.
	Breaking bool `json:"breaking"`
}

// StatusResult answers status.
type StatusResult struct {
	Targets  []TargetStatus  `json:"targets"`
	Channels []ChannelStatus `json:"channels"`
	// Refused lists background requests, such as uploads, that were refused
	// and that no later success has replaced.
	Refused  []Refusal `json:"refused"`
	Warnings []string  `json:"warnings"`
}

// TargetStatus is what status says of a target as a whole.
type TargetStatus struct {
	Target string `json:"target"`
	// ID is the target spelt with AWS ids.
	ID            string `json:"id"`
	LatestVersion *int64 `json:"latest_version"`
	// Pending counts the accepted requests that are not final yet.
	Pending int     `json:"pending"`
	Drift   []Drift `json:"drift"`
}

// ChannelStatus is what a channel serves, as read from AWS.
type ChannelStatus struct {
	Target  string `json:"target"`
	Channel string `json:"channel"`
	Version *int64 `json:"version"`
	KindFields
	// State is that of the release under way, or else of the last request.
	State     State   `json:"state"`
	Reason    *string `json:"reason"`
	ReleaseID *string `json:"release_id"`
	// RollbackVersion is where a rollback would go.
	RollbackVersion *int64 `json:"rollback_version"`
	// Managed is false for a channel that no request has named.
	Managed bool     `json:"managed"`
	Rollout *Rollout `json:"rollout"`
	// Drift includes the target's own.
	Drift []Drift `json:"drift"`
}

// Rollout is the progress of a pending release.
type Rollout struct {
	Version int64   `json:"version"`
	Percent float64 `json:"percent"`
	// Until is when the canary step or the bake ends, if Imprint times it.
	Until *time.Time `json:"until"`
	// AwaitsPromote says that only promote or abort ends this step.
	AwaitsPromote bool `json:"awaits_promote"`
}

// Drift is one way in which AWS, the parameters and the history disagree.
type Drift struct {
	Type    DriftType `json:"type"`
	Message string    `json:"message"`
}

// DriftType classifies a Drift.
type DriftType string

// The types of drift.
const (
	ChannelMoved    DriftType = "channel_moved"
	ChannelMoving   DriftType = "channel_moving"
	ChannelDeleted  DriftType = "channel_deleted"
	ChannelFailed   DriftType = "channel_failed"
	VersionDeleted  DriftType = "version_deleted"
	SettingsChanged DriftType = "settings_changed"
	StaleParameter  DriftType = "stale_parameter"
	TargetDeleted   DriftType = "target_deleted"
	TargetRecreated DriftType = "target_recreated"
)

// Refusal is a background request that Imprint would not carry out.
type Refusal struct {
	Target    *string   `json:"target"`
	Channel   *string   `json:"channel"`
	ErrorType ErrorType `json:"error_type"`
	Reason    string    `json:"reason"`
	Actor     *string   `json:"actor"`
	At        time.Time `json:"at"`
}

// HistoryResult answers history, newest first.
type HistoryResult struct {
	Target     string        `json:"target"`
	Versions   []VersionInfo `json:"versions"`
	Releases   []ReleaseInfo `json:"releases"`
	NextCursor *string       `json:"next_cursor"`
}

// VersionInfo describes one version.
type VersionInfo struct {
	Version int64 `json:"version"`
	KindFields
	Digest *string `json:"digest"`
	// SourceDigest is null if Imprint does not have the version's source.
	SourceDigest *string `json:"source_digest"`
	// CreatedAt is when Imprint first saw the version, if AWS keeps no time.
	CreatedAt   time.Time `json:"created_at"`
	Description *string   `json:"description"`
	// Origin is imprint or external.
	Origin string `json:"origin"`
	// Pruned says that AWS no longer has the version.
	Pruned bool `json:"pruned"`
}

// ReleaseInfo describes one move of a channel, or one refused request.
type ReleaseInfo struct {
	ReleaseID       string    `json:"release_id"`
	Action          Action    `json:"action"`
	Channel         *string   `json:"channel"`
	Version         *int64    `json:"version"`
	PreviousVersion *int64    `json:"previous_version"`
	State           State     `json:"state"`
	Reason          *string   `json:"reason"`
	Description     *string   `json:"description"`
	Actor           *string   `json:"actor"`
	At              time.Time `json:"at"`
}

// ShowResult answers show.
type ShowResult struct {
	Target string `json:"target"`
	VersionInfo
	ContentType string `json:"content_type"`
	// Document is null, and DocumentBase64 is set, if the bytes are not UTF-8.
	Document       *string `json:"document"`
	DocumentBase64 []byte  `json:"document_base64"`
	// Source is the archived document's s3:// URL. For a document too large
	// for a reply, it is all that is given.
	Source *string `json:"source"`
	// DefaultIntegration is present if the version's operations rely on one.
	DefaultIntegration string `json:"default_integration,omitempty"`
}

// ConfigureResult answers configure with the effective settings.
type ConfigureResult struct {
	Target   string            `json:"target"`
	Channel  *string           `json:"channel"`
	Settings EffectiveSettings `json:"settings"`
}

// PruneResult answers prune.
type PruneResult struct {
	Deleted  []PruneEntry `json:"deleted"`
	Kept     []PruneEntry `json:"kept"`
	DryRun   bool         `json:"dry_run"`
	Warnings []string     `json:"warnings"`
}

// PruneEntry says why a version went or stayed.
type PruneEntry struct {
	Target  string `json:"target"`
	Version int64  `json:"version"`
	Reason  string `json:"reason"`
}

// RetireResult answers retire.
type RetireResult struct {
	Target  string  `json:"target"`
	Channel *string `json:"channel"`
	State   State   `json:"state"`
	// TargetRetired says that the target itself is no longer managed.
	TargetRetired   bool     `json:"target_retired"`
	DeletedChannels []string `json:"deleted_channels"`
	DeletedVersions int      `json:"deleted_versions"`
	Warnings        []string `json:"warnings"`
}

// The detail-type of the event that carries a request, and of those that
// Imprint sends from EventSource.
const (
	EventSource = "imprint"

	EventRequest           = "Imprint Request"
	EventVersionCreated    = "Imprint Version Created"
	EventReleaseLive       = "Imprint Release Live"
	EventReleaseFailed     = "Imprint Release Failed"
	EventReleaseRolledBack = "Imprint Release Rolled Back"
	EventRequestRefused    = "Imprint Request Refused"
	EventVersionsPruned    = "Imprint Versions Pruned"
	EventDriftDetected     = "Imprint Drift Detected"
)
