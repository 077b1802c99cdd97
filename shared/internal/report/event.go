package report

import (
	"fmt"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/event"
	"imprint/shared/internal/model"
)

// These keep an event, and the job that carries it, within AWS's limits.
const (
	maxDrift  = 50
	maxPruned = 500
)

// Event is an event about one request, which tells the state and reason given.
func Event(detailType string, j *model.Job, fields contract.KindFields, state contract.State, reason string) event.Event {
	detail := contract.ReleaseEvent{Result: Result(j, fields), Action: j.Request.Action, Actor: OrNil(j.Request.Actor)}
	detail.State, detail.Reason = state, OrNil(reason)
	if j.Error != nil {
		detail.ErrorType = j.Error.Type
	}
	subject := strings.TrimSpace(j.Request.Target + " " + j.Request.Channel)
	if !j.Version.IsZero() {
		subject += ", " + j.Version.Name()
	}
	detail.Summary = event.Summary(detailType, subject, reason)
	return event.New(detailType, detail)
}

// about is what every event has.
type about struct {
	Target  string `json:"target"`
	Reason  string `json:"reason"`
	Summary string `json:"summary"`
}

// Drift words one drift.
func Drift(t contract.DriftType, format string, args ...any) contract.Drift {
	return contract.Drift{Type: t, Message: contract.OneLine(fmt.Sprintf(format, args...))}
}

// DriftEvent announces a target's drift.
func DriftEvent(target string, drift ...contract.Drift) event.Event {
	drift = drift[:min(len(drift), maxDrift)]
	messages := make([]string, len(drift))
	for i, d := range drift {
		messages[i] = d.Message
	}
	reason := model.Clip(strings.Join(messages, "; "))
	return event.New(contract.EventDriftDetected, struct {
		about
		Drift []contract.Drift `json:"drift"`
	}{about{target, reason, event.Summary(contract.EventDriftDetected, target, reason)}, drift})
}

// Pruned lists the versions that a prune deleted.
func Pruned(j *model.Job, reason string) []contract.PruneEntry {
	deleted := []contract.PruneEntry{}
	for _, n := range j.Removal.Versions {
		deleted = append(deleted, contract.PruneEntry{Target: j.Request.Target, Version: n, Reason: reason})
	}
	return deleted
}

// PrunedEvent announces them.
func PrunedEvent(j *model.Job, reason string) event.Event {
	deleted, target := Pruned(j, reason), j.Request.Target
	reason = fmt.Sprintf("%d deleted, %s", len(deleted), reason)
	return event.New(contract.EventVersionsPruned, struct {
		about
		contract.PruneResult
	}{
		about{target, reason, event.Summary(contract.EventVersionsPruned, target, reason)},
		contract.PruneResult{Deleted: deleted[:min(len(deleted), maxPruned)], Kept: []contract.PruneEntry{}, Warnings: List(j.Warnings)},
	})
}
