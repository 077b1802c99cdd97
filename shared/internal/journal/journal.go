// Package journal records what becomes of a target's jobs. A change of state, its
// row in the history and its event are made together, and so saved together.
package journal

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// Journal writes to one working copy of a target.
type Journal struct {
	tx  *ledger.Tx
	drv driver.Driver
	now func() time.Time
}

// New returns the journal of a working copy.
func New(tx *ledger.Tx, drv driver.Driver, now func() time.Time) *Journal {
	return &Journal{tx: tx, drv: drv, now: now}
}

// Progress sets the state of a job that goes on.
func (l *Journal) Progress(j *model.Job, state contract.State, reason string) {
	if reason = model.Clip(reason); j.Sequence == 0 || j.State != state || j.Reason != reason {
		j.State, j.Reason = state, reason
		l.record(j)
	}
}

func (l *Journal) record(j *model.Job) {
	if j.Sequence == 0 {
		l.tx.Sequence++
		j.Sequence, j.ReleaseID = l.tx.Sequence, j.ID
	}
	l.tx.PutRelease(report.Row(j))
	if j.Rollout != nil {
		l.tx.Channels[j.Channel.ID].Last = model.Summary{ReleaseID: j.ID, State: j.State, Reason: j.Reason}
	}
}

// Raise queues an event about a job, to be sent once it is saved.
func (l *Journal) Raise(j *model.Job, detailType string, state contract.State, reason string) {
	j.Events = append(j.Events, report.Event(detailType, j, l.drv.Fields(j.Version.ID), state, model.Clip(reason)))
}

// Conclude ends a release.
func (l *Journal) Conclude(j *model.Job, state contract.State, reason string) {
	rolledBack := state == contract.Live && j.Request.Action == contract.Rollback
	if rolledBack {
		reason = "rolled back from " + j.Previous.Name() + j.AskedBy()
	}
	j.Finish(state)
	j.Reason = model.Clip(reason)
	l.record(j)
	if rolledBack || state == contract.RolledBack {
		l.Raise(j, contract.EventReleaseRolledBack, state, reason)
	}
	switch state {
	case contract.Live:
		l.tx.Channels[j.Channel.ID].Arrival = model.Arrival{ReleaseID: j.ID, Version: j.Version, Previous: j.Previous}
		l.Raise(j, contract.EventReleaseLive, state, cmp.Or(reason, "the "+l.drv.Traits().Noun+" serves "+j.Version.Name()))
	case contract.Failed:
		// What the caller can mend keeps its type.
		errorType := contract.ReleaseFailed
		if undo := j.Rollout.Undo; undo != nil && undo.Type != "" && undo.Type != contract.Internal {
			errorType = undo.Type
		}
		j.Error = contract.Errorf(errorType, "%s", report.Ended(j))
		l.Raise(j, contract.EventReleaseFailed, state, reason)
	default:
	}
}

// Cancel ends a release that something else has overtaken. One that was already
// on its way back ends as it would have, so that its cause is not lost.
func (l *Journal) Cancel(j *model.Job, state contract.State, reason string) {
	if undo := j.Rollout.Undo; undo != nil {
		state, reason = undo.State, undo.Reason
	}
	l.Conclude(j, state, reason)
}

// Fail acts on an error that trying again will not mend. A release first goes
// back, and ends here only if that fails too. Any other job is refused: a caller
// who attends gets the error, and otherwise it goes to the history, to status and
// to the bus.
func (l *Journal) Fail(j *model.Job, err error, attended bool) {
	e := contract.AsError(err)
	switch r := j.Rollout; {
	case r == nil:
		l.refuse(j, e, attended)
	case r.Phase != model.Undoing:
		r.TurnBack(model.Undo{State: contract.Failed, Reason: e.Message, Type: e.Type})
	default:
		l.Conclude(j, contract.Failed, fmt.Sprintf("%s; the way back failed too, so check the %s: %s",
			r.Undo.Reason, l.drv.Traits().Noun, e.Message))
	}
}

func (l *Journal) refuse(j *model.Job, e *contract.Error, attended bool) {
	j.Finish(contract.Failed)
	if j.Error = contract.Errorf(e.Type, "%.8000s", e.Message); attended {
		return
	}
	j.Reason = model.Clip(e.Message)
	l.record(j)
	l.tx.Refuse(report.Refusal(j))
	detailType := contract.EventRequestRefused
	if e.Type == contract.ReleaseFailed {
		detailType = contract.EventReleaseFailed
	}
	l.Raise(j, detailType, j.State, j.Reason)
}

// Outside adds a move made outside Imprint to the history. Its id follows from the
// release before it, so that reads which find it unsaved agree on it.
func (l *Journal) Outside(c *model.Channel, from, to model.Ref) {
	id := fmt.Sprintf("%.10x", sha256.Sum256(fmt.Append(nil, l.tx.Target.Key(), c.ID, c.Last.ReleaseID, to.ID)))
	c.Last = model.Summary{ReleaseID: id, State: contract.Live, Reason: "moved outside Imprint"}
	c.RolledBack, c.Arrival = false, model.Arrival{ReleaseID: id, Version: to, Previous: from}
	l.tx.Sequence++
	l.tx.PutRelease(model.Release{Sequence: l.tx.Sequence, ChannelID: c.ID, ReleaseInfo: contract.ReleaseInfo{
		ReleaseID: id, Action: contract.Release, Channel: new(c.Name),
		Version: report.OrNil(to.Number), PreviousVersion: report.OrNil(from.Number),
		State: contract.Live, Reason: new(c.Last.Reason), Actor: new("external"), At: l.now(),
	}})
}
