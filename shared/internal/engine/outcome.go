package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/event"
	"imprint/shared/internal/ledger"
)

// These bounds keep a job's record, and a target's, far below DynamoDB's limit.
const (
	maxWarnings = 50
	maxText     = 2000
	maxRefused  = 10
)

func clip(text string) string { return fmt.Sprintf("%.*s", maxText, contract.OneLine(text)) }

func warn(j *ledger.Job, warnings ...string) {
	for _, w := range warnings {
		if len(j.Warnings) == maxWarnings {
			w = "more warnings are left out"
		}
		if w = fmt.Sprintf("%.700s", contract.OneLine(w)); len(j.Warnings) <= maxWarnings && !slices.Contains(j.Warnings, w) {
			j.Warnings = append(j.Warnings, w)
		}
	}
}

// manage notes that a request has succeeded on the target.
func (s *session) manage(j *ledger.Job) {
	s.Managed, s.verify = true, true
	s.Named = s.Named || j.Request.Target != s.Target.Key() || j.Channel != nil && j.Request.Channel != j.Channel.ID
	if j.Request.Action != contract.Configure {
		s.Refused = slices.DeleteFunc(s.Refused, func(r contract.Refusal) bool { return concerns(r, j.Channel) && !r.At.After(j.MadeBy) })
	}
}

// concerns reports whether a refusal named the channel, or named none.
func concerns(r contract.Refusal, ch *ledger.Named) bool {
	return r.Channel == nil || ch != nil && (*r.Channel == ch.ID || *r.Channel == ch.Name)
}

// progress sets a job's state and writes its row of the history.
func (s *session) progress(j *ledger.Job, state contract.State, reason string) {
	j.State, j.Reason = state, clip(reason)
	if j.Sequence == 0 {
		s.Sequence++
		j.Sequence, j.ReleaseID = s.Sequence, j.ID
	}
	row := ledger.Release{Sequence: j.Sequence, ReleaseInfo: contract.ReleaseInfo{
		ReleaseID: j.ID, Action: j.Request.Action, Channel: orNil(j.Request.Channel),
		Version: orNil(j.Version.Number), PreviousVersion: orNil(j.Previous.Number),
		State: state, Reason: orNil(j.Reason), Description: orNil(j.Request.Description), Actor: orNil(j.Request.Actor), At: j.Made,
	}}
	if j.Channel != nil {
		row.ChannelID, row.Channel = j.Channel.ID, &j.Channel.Name
	}
	s.PutRelease(row)
	s.PutJob(j)
	if j.Rollout != nil {
		s.Channels[j.Channel.ID].Last = ledger.Outcome{ReleaseID: j.ID, State: state, Reason: j.Reason}
	}
}

// conclude ends a release.
func (s *session) conclude(j *ledger.Job, state contract.State, reason string) {
	j.Done = true
	s.progress(j, state, reason)
	told := *j
	switch state {
	case contract.Live:
		s.Channels[j.Channel.ID].Arrival = ledger.Arrival{ReleaseID: j.ID, Version: j.Version, Previous: j.Previous}
		if j.Request.Action == contract.Rollback {
			told.Reason = clip(fmt.Sprintf("rolled back from %s%s", name(j.Previous), askedBy(j)))
			s.progress(j, state, told.Reason)
			s.raise(j, contract.EventReleaseRolledBack, &told)
		}
		told.Reason = cmp.Or(told.Reason, "the "+s.traits.Noun+" serves "+name(j.Version))
		s.raise(j, contract.EventReleaseLive, &told)
	case contract.RolledBack:
		s.raise(j, contract.EventReleaseRolledBack, j)
	case contract.Failed:
		// What the caller can mend keeps its type.
		errorType := contract.ReleaseFailed
		if undo := j.Rollout.Undo; undo != nil && undo.Type != "" && undo.Type != contract.Internal {
			errorType = undo.Type
		}
		j.Error = contract.Errorf(errorType, "%s", ended(j))
		s.raise(j, contract.EventReleaseFailed, j)
	default:
	}
}

// cancel ends a release that something else has overtaken. One that was already
// on its way back ends as it would have, so that its cause is not lost.
func (s *session) cancel(j *ledger.Job, state contract.State, reason string) {
	if j.Rollout != nil && j.Rollout.Undo != nil {
		state, reason = j.Rollout.Undo.State, j.Rollout.Undo.Reason
	}
	s.conclude(j, state, reason)
}

// ended words a release that did not go live.
func ended(j *ledger.Job) string {
	return fmt.Sprintf("the release of %s to %s of %s ended %s: %s", name(j.Version), j.Request.Channel, j.Request.Target, j.State, j.Reason)
}

// refuse ends a job that has moved nothing. A caller who is waiting here gets
// the error; otherwise it goes to the history, to status and to the bus.
func (s *session) refuse(j *ledger.Job, err *contract.Error) {
	j.Done, j.Error, j.State = true, contract.Errorf(err.Type, "%.8000s", err.Message), contract.Failed
	if j.ID == s.own && !j.Background {
		return
	}
	s.progress(j, contract.Failed, err.Message)
	refusal := refusalOf(j)
	s.Refused = slices.DeleteFunc(s.Refused, func(r contract.Refusal) bool { return same(r.Channel, refusal.Channel) })
	s.Refused = append(s.Refused[max(0, len(s.Refused)+1-maxRefused):], refusal)
	if err.Type == contract.ReleaseFailed {
		s.raise(j, contract.EventReleaseFailed, j)
	} else {
		s.raise(j, contract.EventRequestRefused, j)
	}
}

func same(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func refusalOf(j *ledger.Job) contract.Refusal {
	return contract.Refusal{
		Target: orNil(j.Request.Target), Channel: orNil(j.Request.Channel),
		ErrorType: j.Error.Type, Reason: clip(j.Error.Message), Actor: orNil(j.Request.Actor), At: j.Made,
	}
}

// recordOutside adds a move made outside Imprint to the history.
func (s *session) recordOutside(ch *ledger.Channel, from, to ledger.Ref) {
	s.Sequence++
	ch.Last = ledger.Outcome{ReleaseID: newID(), State: contract.Live, Reason: "moved outside Imprint"}
	ch.RolledBack, ch.Arrival = false, ledger.Arrival{ReleaseID: ch.Last.ReleaseID, Version: to, Previous: from}
	s.PutRelease(ledger.Release{Sequence: s.Sequence, ChannelID: ch.ID, ReleaseInfo: contract.ReleaseInfo{
		ReleaseID: ch.Last.ReleaseID, Action: contract.Release, Channel: new(ch.Name), Version: orNil(to.Number),
		PreviousVersion: orNil(from.Number), State: contract.Live, Reason: new(ch.Last.Reason), Actor: new("external"), At: s.now(),
	}})
}

// releaseDetail is the detail of the events about one request.
type releaseDetail struct {
	contract.Result
	Action    contract.Action    `json:"action"`
	Actor     *string            `json:"actor"`
	ErrorType contract.ErrorType `json:"error_type,omitempty"`
	Summary   string             `json:"summary"`
}

// raise queues an event on j, with the result that subject would give.
func (s *session) raise(j *ledger.Job, detailType string, subject *ledger.Job) {
	j.Events = append(j.Events, eventOf(detailType, subject, s.drv.Fields(subject.Version.ID)))
}

func eventOf(detailType string, j *ledger.Job, fields contract.KindFields) event.Event {
	detail := releaseDetail{Result: resultOf(j, fields), Action: j.Request.Action, Actor: orNil(j.Request.Actor)}
	subject := strings.TrimSpace(j.Request.Target + " " + j.Request.Channel)
	if !j.Version.IsZero() {
		subject += ", " + name(j.Version)
	}
	if j.Error != nil {
		detail.ErrorType = j.Error.Type
	}
	detail.Summary = event.Summary(detailType, subject, j.Reason)
	return event.New(detailType, detail)
}
