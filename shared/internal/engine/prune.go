package engine

import (
	"context"
	"fmt"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/event"
	"imprint/shared/internal/ledger"
)

// prune deletes one batch of the versions that retention takes. It runs under
// the target's lease, so it cannot race a release.
func (s *session) prune(ctx context.Context, j *ledger.Job) error {
	if j.Daily && j.State == "" {
		gone, err := s.reportDrift(ctx, j)
		if err != nil {
			return err
		}
		if j.State = contract.Queued; gone {
			j.Done = true
			return nil
		}
	}
	verdicts, err := s.judge(ctx, j.Request)
	if err != nil {
		return err
	}
	var doomed []*ledger.Version
	for _, v := range verdicts {
		if v.goes && !slices.Contains(j.Removal.Failed, v.version.Number) {
			doomed = append(doomed, v.version)
		} else {
			// An interrupted step may have listed it without deleting it.
			j.Removal.Versions = slices.DeleteFunc(j.Removal.Versions, func(n int64) bool { return n == v.version.Number })
		}
	}
	done, err := s.deleteVersions(ctx, j, doomed, func(v *ledger.Version, err error) error {
		j.Removal.Failed = append(j.Removal.Failed, v.Number)
		warn(j, fmt.Sprintf("%s of %s was not deleted: %v", name(v.Ref), j.Request.Target, err))
		return nil
	})
	if done {
		s.endPrune(j)
	}
	return err
}

// maxListed keeps an event, and the job that carries it, within AWS's limits.
const maxListed = 500

type prunedDetail struct {
	Target string `json:"target"`
	contract.PruneResult
	Reason  string `json:"reason"`
	Summary string `json:"summary"`
}

func (s *session) endPrune(j *ledger.Job) {
	j.Done = true
	if n := len(j.Removal.Versions); n > 0 {
		deleted := s.deletedBy(j)
		detail := prunedDetail{
			Target: j.Request.Target, Reason: fmt.Sprintf("%d deleted, %s", n, deleted[0].Reason),
			PruneResult: contract.PruneResult{Deleted: deleted[:min(n, maxListed)], Kept: []contract.PruneEntry{}, Warnings: list(j.Warnings)},
		}
		detail.Summary = event.Summary(contract.EventVersionsPruned, detail.Target, detail.Reason)
		j.Events = append(j.Events, event.New(contract.EventVersionsPruned, detail))
	}
	if j.Background && len(j.Removal.Failed) > 0 {
		told := *j
		told.State, told.Reason = contract.Failed, clip(j.Warnings[0])
		s.raise(j, contract.EventRequestRefused, &told)
	}
}

func (s *session) deletedBy(j *ledger.Job) []contract.PruneEntry {
	deleted := []contract.PruneEntry{}
	for _, n := range j.Removal.Versions {
		deleted = append(deleted, contract.PruneEntry{Target: j.Request.Target, Version: n, Reason: pastLimits(s.e.settings(s.State, nil, j.Request.Settings))})
	}
	return deleted
}

// pruneResult lists what a prune deleted, or in a dry run would delete, and
// why the rest stays. The second list is too long to be kept with the job.
func (e *Engine) pruneResult(ctx context.Context, j *ledger.Job) (contract.PruneResult, error) {
	result := contract.PruneResult{Kept: []contract.PruneEntry{}, DryRun: j.Request.DryRun, Warnings: list(j.Warnings)}
	s, err := e.view(ctx, j.Target)
	if err != nil {
		return result, err
	}
	result.Deleted = s.deletedBy(j)
	verdicts, err := s.judge(ctx, j.Request)
	for _, v := range verdicts {
		entry := contract.PruneEntry{Target: j.Request.Target, Version: v.version.Number, Reason: v.reason}
		switch {
		case v.goes && result.DryRun:
			result.Deleted = append(result.Deleted, entry)
			continue
		case v.goes:
			entry.Reason += ", but not deleted this time"
		}
		result.Kept = append(result.Kept, entry)
	}
	return result, err
}

// pruneAll prunes every managed target, and goes on past one that fails.
func (e *Engine) pruneAll(ctx context.Context, r contract.Request) (contract.PruneResult, error) {
	all := contract.PruneResult{Deleted: []contract.PruneEntry{}, Kept: []contract.PruneEntry{}, DryRun: r.DryRun, Warnings: []string{}}
	calls, err := e.forEachTarget(ctx, call{Request: r})
	for _, c := range calls {
		answer, err := e.change(ctx, c)
		if err != nil {
			all.Warnings = append(all.Warnings, c.Target+": "+err.Error())
			continue
		}
		one := answer.(contract.PruneResult)
		all.Deleted, all.Kept = append(all.Deleted, one.Deleted...), append(all.Kept, one.Kept...)
		all.Warnings = append(all.Warnings, one.Warnings...)
	}
	return all, err
}

// forEachTarget makes a call without a target into one for each managed target.
func (e *Engine) forEachTarget(ctx context.Context, c call) ([]call, error) {
	states, err := e.managed(ctx)
	calls := make([]call, len(states))
	for i, state := range states {
		calls[i] = c
		calls[i].Target, calls[i].target = spell(state), &state.Target
		for _, id := range []*string{&calls[i].RequestID, &calls[i].delivery} {
			if *id != "" {
				*id += " " + state.Target.Key()
			}
		}
	}
	return calls, err
}
