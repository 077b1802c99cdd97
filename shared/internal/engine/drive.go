package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
)

// parallel is how many targets an invocation works on at once.
const parallel = 4

// Work takes the targets' jobs as far as they go without a long wait. What is
// left, or fails for now, stays in the inbox for the minute schedule.
func (e *Engine) Work(ctx context.Context, targets []driver.Target) {
	var group sync.WaitGroup
	turns := make(chan struct{}, parallel)
	started := map[string]bool{}
	for _, t := range targets {
		if started[t.Key()] {
			continue
		}
		started[t.Key()] = true
		turns <- struct{}{}
		group.Go(func() {
			for {
				wake, err := e.drive(ctx, t, "")
				<-turns
				if err != nil {
					slog.WarnContext(ctx, "work is left for the schedule", "target", t.Key(), "error", err)
				}
				pause := wake.Sub(e.Now())
				if wake.IsZero() || deadline.Near(ctx, pause) || deadline.Sleep(ctx, pause) != nil {
					return
				}
				turns <- struct{}{}
			}
		})
	}
	group.Wait()
}

// drive runs a session on the target unless someone else is, and then one for
// any work that was kept waiting by it. It returns when the job named own, or
// any job if own is empty, wants another step soon, and what held it up.
func (e *Engine) drive(ctx context.Context, t driver.Target, own string) (wake time.Time, trouble error) {
	offered, nudged := map[string]bool{}, map[string]bool{}
	for queue := []driver.Target{t}; len(queue) > 0 && !deadline.Near(ctx, 0); queue = queue[1:] {
		hold, err := e.Ledger.Acquire(ctx, queue[0])
		if errors.Is(err, ledger.ErrHeld) {
			continue
		}
		if err != nil {
			return wake, err
		}
		s := e.newSession(hold, own)
		s.run(ctx)
		if queue[0].Key() == t.Key() {
			wake, trouble = s.wake, s.trouble
		}
		if s.stopped != nil {
			return time.Time{}, cmp.Or(trouble, s.stopped)
		}
		for _, j := range s.jobs {
			offered[j.ID] = true
		}
		// Whoever added a job while the lease was held has left it to us.
		inbox, err := e.Ledger.Inbox(ctx, s.neighbourhood())
		if err != nil {
			return wake, cmp.Or(trouble, err)
		}
		if slices.ContainsFunc(inbox, func(j *ledger.Job) bool { return j.TargetKey == s.Target.Key() && !offered[j.ID] }) {
			queue = append(queue, s.Target)
		}
		for _, j := range inbox {
			if s.traits.SharedChannels && queued(j) && ahead(inbox, j) == nil && !nudged[j.ID] {
				nudged[j.ID] = true
				queue = append(queue, j.Target)
			}
		}
	}
	return wake, trouble
}

// neighbourhood is the prefix of the targets that share this one's channels.
func (s *session) neighbourhood() string {
	if s.traits.SharedChannels {
		return string(s.Target.Kind) + "/" + s.Target.IDs[0] + "/"
	}
	return s.Target.Key() + "#"
}

// queued reports whether a job waits for its turn on its channel. One that
// keeps failing holds nobody up.
func queued(j *ledger.Job) bool {
	return j.Rollout != nil && !j.Done && j.Trouble == "" && (j.State == contract.Queued || j.Rollout.Undo != nil)
}

// ahead returns another target's release that goes to j's channel before j:
// a way back comes first, and then the older request.
func ahead(inbox []*ledger.Job, j *ledger.Job) *ledger.Job {
	for _, other := range inbox {
		if other.TargetKey == j.TargetKey || !queued(other) || other.Channel.ID != j.Channel.ID {
			continue
		}
		if urgent(other) != urgent(j) {
			if urgent(other) {
				return other
			}
		} else if cmp.Or(other.Made.Compare(j.Made), cmp.Compare(other.ID, j.ID)) < 0 {
			return other
		}
	}
	return nil
}

func urgent(j *ledger.Job) bool {
	return j.Request.Action == contract.Rollback || j.Rollout.Undo != nil
}
