package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
)

// abandonedAfter is how long a new job may lie untouched before it is suspected
// of crashing whoever takes it up.
const abandonedAfter = 30 * time.Second

// run takes every job of the target as far as it goes, announces the outcomes
// and closes the session. It reports false if another session got there first.
// New requests go first, so that a release about to be cancelled takes no
// further step.
func (s *session) run(ctx context.Context) bool {
	if s.offered = s.state.Jobs; len(s.offered) > 0 {
		s.state.Target = slices.MaxFunc(s.offered, func(a, b *model.Job) int { return a.Accepted.Compare(b.Accepted) }).Target
	}
	abandoned := s.tx.Abandoned()
	// A failed repair must not stand in the way of a rollback. A publish tries
	// it again, and reports the failure.
	if err := s.catalog.Settle(ctx, s.write); err != nil && !errors.Is(err, ledger.ErrHeld) {
		slog.WarnContext(ctx, "an unfinished attempt is not settled yet", "target", s.state.Target.Key(), "error", err)
	}
	skip := s.standingBack()
	for _, j := range s.offered {
		if j.Rollout == nil && !skip[j] && !s.awaitsRetire(j) {
			skip[j] = !s.handle(ctx, j, abandoned)
		}
	}
	for _, j := range s.offered {
		if j.Rollout != nil && !skip[j] {
			s.handle(ctx, j, abandoned)
		}
	}
	s.state.Forget(s.now(), s.traits.ReissuesIDs)
	s.announce(ctx)
	s.close(ctx)
	return s.tx.Leased() || !errors.Is(s.stopped, ledger.ErrHeld)
}

// standingBack returns the jobs that sit this session out: while there is new work
// or news to tell, those that keep crashing the function. A retire must keep
// its place.
func (s *session) standingBack() map[*model.Job]bool {
	skip := map[*model.Job]bool{}
	if slices.ContainsFunc(s.offered, func(j *model.Job) bool { return j.Done || j.Rollout == nil && j.Tries == 0 }) {
		for _, j := range s.offered {
			skip[j] = j.Crashes() && j.Request.Action != contract.Retire
		}
	}
	return skip
}

// awaitsRetire reports whether an older retire is unfinished, whose purge would
// take what the job makes.
func (s *session) awaitsRetire(j *model.Job) bool {
	return slices.ContainsFunc(s.state.Jobs, func(older *model.Job) bool {
		reaches := older.Removal.Target || older.Request.Channel == "" || older.Request.Channel == j.Request.Channel
		return older.Request.Action == contract.Retire && !older.Done && reaches && model.InOrder(older, j) < 0
	})
}

// handle gives a job one step and reports whether that went without trouble.
// Abandoned says that the last session may have crashed.
func (s *session) handle(ctx context.Context, j *model.Job, abandoned bool) bool {
	if j.Done || s.stopped != nil || deadline.Near(ctx, 0) {
		return j.Done
	}
	attended := j.ID == s.own && !j.Background
	if err := j.Exhausted(s.now()); err != nil {
		s.journal.Fail(j, err, attended)
		j.Succeed()
	}
	untouched := j.State == "" && j.Trouble == "" && s.now().Sub(j.Accepted) > abandonedAfter
	suspect := abandoned || untouched || j.Crashes()
	// A suspect's try is saved first, since a crash would leave no trace of it.
	if j.Begin(s.now()); suspect && s.save(ctx) != nil {
		return false
	}
	for !j.Done {
		err := s.retry(ctx, func() error { return s.step(ctx, j) })
		if err == nil {
			break
		}
		if !s.final(err) {
			s.troubled(ctx, j, err)
			return false
		}
		s.journal.Fail(j, err, attended)
	}
	j.Succeed()
	return true
}

func (s *session) troubled(ctx context.Context, j *model.Job, err error) {
	if errors.Is(err, ledger.ErrHeld) && !s.tx.Leased() {
		return
	}
	j.Trouble = contract.AsError(err).Message
	slog.WarnContext(ctx, "a step failed and will be tried again", "target", j.TargetKey, "job", j.ID, "error", j.Trouble)
	if j.ID == s.own {
		s.trouble = err
	}
}

// step is safe to repeat from any point at which it was saved.
func (s *session) step(ctx context.Context, j *model.Job) error {
	switch {
	case j.Rollout != nil:
		return s.advance(ctx, j)
	case j.Error != nil:
		return j.Error
	case j.Alarm != "":
		return s.onAlarm(ctx, j)
	case j.Request.Action == contract.Publish:
		if ready, err := s.readyToPublish(ctx, j); !ready {
			return err
		}
	}
	p, err := s.plan(ctx, j)
	if err != nil {
		return err
	}
	return p.apply(ctx, s)
}
