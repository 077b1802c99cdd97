package ledger

import (
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/event"
)

// Job is an accepted request. Anyone may add one to a target's inbox; only the
// holder of the target's lease changes it, and removes it once its outcome is
// in the history, the parameters and the events.
type Job struct {
	Ticket
	Target driver.Target `json:"target"`
	// Request has no document, and no variables unless it stores them.
	Request     contract.Request `json:"request"`
	Fingerprint string           `json:"fingerprint"`
	Document    Document         `json:"document,omitzero"`
	// Background says that no caller waits for the answer.
	Background bool `json:"background,omitempty"`
	// Upload is the object that the document came from.
	Upload *Object `json:"upload,omitempty"`
	// Daily says that a prune also looks for drift.
	Daily bool `json:"daily,omitempty"`
	// Alarm is the alarm whose event this job carries, in place of a request.
	Alarm string `json:"alarm,omitempty"`
	// The request was made between Made and MadeBy. They differ for sources
	// that count in whole seconds.
	Made     time.Time `json:"made"`
	MadeBy   time.Time `json:"made_by"`
	Accepted time.Time `json:"accepted"`

	// Tries counts the steps since the last one that ended without an error,
	// Since is when the first of them began, and Trouble is the last error.
	Tries   int       `json:"tries,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Trouble string    `json:"trouble,omitempty"`
	// Turns counts the turns that the job has booked after being throttled.
	Turns int `json:"turns,omitempty"`
	// Parked says that the release has gone as far as it could at once, so that
	// a caller who does not wait can be answered.
	Parked bool `json:"parked,omitempty"`

	Version Ref      `json:"version,omitzero"`
	Digest  string   `json:"digest,omitempty"`
	Created bool     `json:"created,omitempty"`
	Channel *Named   `json:"channel,omitempty"`
	Rollout *Rollout `json:"rollout,omitempty"`
	// ReleaseID and Sequence identify the job's row in the history.
	ReleaseID string `json:"release_id,omitempty"`
	Sequence  int64  `json:"sequence,omitempty"`
	Previous  Ref    `json:"previous,omitzero"`
	// Joined is the release under way that this job's caller should follow.
	Joined *Ticket `json:"joined,omitempty"`

	Removal  Removal           `json:"removal,omitzero"`
	Settings contract.Settings `json:"settings,omitzero"`

	Done     bool            `json:"done,omitempty"`
	State    contract.State  `json:"state,omitempty"`
	Reason   string          `json:"reason,omitempty"`
	Error    *contract.Error `json:"error,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	// Events are waiting to be sent.
	Events []event.Event `json:"events,omitempty"`
}

// Ticket finds a job, whether it is pending or finished.
type Ticket struct {
	ID        string `json:"id"`
	TargetKey string `json:"target_key"`
	// Receipt is what makes a repeat of the request the same request.
	Receipt string `json:"receipt"`
}

// Named is a channel's id and name.
type Named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Object is one version of an S3 object.
type Object struct {
	Bucket  string `json:"bucket"`
	Key     string `json:"key"`
	Version string `json:"version"`
	// Deleted says that the key is empty now, so S3 no longer shows whether this
	// was its last version.
	Deleted bool `json:"deleted,omitempty"`
}

// Rollout is the progress of an admitted release.
type Rollout struct {
	// Settings are fixed at admission.
	Settings contract.EffectiveSettings `json:"settings"`
	// Fallback is where the channel returns to if the release is undone.
	Fallback Ref `json:"fallback,omitzero"`
	// Started says that a write may have reached AWS.
	Started bool `json:"started,omitempty"`
	// Sent is the mark of the last move of all the traffic that AWS took, at SentAt.
	Sent   string    `json:"sent,omitempty"`
	SentAt time.Time `json:"sent_at,omitzero"`
	// StalledAt is when the release began to wait for something with no end in view.
	StalledAt time.Time `json:"stalled_at,omitzero"`
	// Step indexes the canary steps, and StepAt is when that share was read back.
	Step   int       `json:"step,omitempty"`
	StepAt time.Time `json:"step_at,omitzero"`
	// Promoted skips the remaining steps or the rest of a strategy.
	Promoted bool `json:"promoted,omitempty"`
	// ArrivedAt is when the version was read back with all the traffic.
	ArrivedAt time.Time `json:"arrived_at,omitzero"`
	// Undo is set once the release is on its way back.
	Undo *Undo `json:"undo,omitempty"`
}

// Undo is how a release will end once its channel is back.
type Undo struct {
	State  contract.State     `json:"state"`
	Reason string             `json:"reason"`
	Type   contract.ErrorType `json:"type,omitempty"`
}

// Removal is the progress of a prune or a retire.
type Removal struct {
	// Versions were deleted or, for the last of them, are about to be.
	Versions []int64 `json:"versions,omitempty"`
	// At is when the last version was deleted.
	At time.Time `json:"at,omitzero"`
	// Failed lists the versions that AWS would not delete.
	Failed   []int64  `json:"failed,omitempty"`
	Channels []string `json:"channels,omitempty"`
	// Target says that a retire reaches the whole target.
	Target bool `json:"target,omitempty"`
}
