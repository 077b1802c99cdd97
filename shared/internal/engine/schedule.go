package engine

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/catalog"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
)

// parallel is how many targets an invocation works on at once.
const parallel = 4

// Work takes the targets' jobs as far as they go without a long wait. What is
// left, or fails for now, stays in the inbox for the minute schedule.
func (e *Engine) Work(ctx context.Context, targets []driver.Target) {
	var group sync.WaitGroup
	running := make(chan struct{}, parallel)
	started := map[string]bool{}
	for _, t := range targets {
		if started[t.Key()] {
			continue
		}
		started[t.Key()] = true
		running <- struct{}{}
		group.Go(func() {
			for {
				p := (&worker{e: e}).drive(ctx, t)
				<-running
				if p.trouble != nil {
					slog.WarnContext(ctx, "work is left for the schedule", "target", t.Key(), "error", p.trouble)
				}
				if p.wake.IsZero() || !deadline.Wait(ctx, p.wake.Sub(e.Clock.Now())) {
					return
				}
				running <- struct{}{}
			}
		})
	}
	group.Wait()
}

// worker runs sessions for one caller, or for the schedule.
type worker struct {
	e *Engine
	// own is the job whose caller is waiting, and docs holds its document.
	own  string
	docs *catalog.Documents
	// opened, if set, spares the first session its read of the target.
	opened *view
}

// pass is what came of a worker's sessions on a target.
type pass struct {
	// wake is when the caller's job, or any job if there is no caller, wants
	// another step soon. Trouble is what held it up.
	wake    time.Time
	trouble error
	// saved is the last session, if it saved all that it did.
	saved *session
}

// find returns a job as it is now, and whether it has left the inbox.
func (p pass) find(ctx context.Context, l *ledger.Ledger, t model.Ticket) (j *model.Job, finished bool, err error) {
	if p.saved != nil {
		if i := slices.IndexFunc(p.saved.offered, func(j *model.Job) bool { return j.ID == t.ID }); i >= 0 {
			j = p.saved.offered[i]
			return j, !slices.Contains(p.saved.state.Jobs, j), nil
		}
	}
	return l.Job(ctx, t)
}

// drive runs a session on the target unless someone else is, and then one for
// any work that was kept waiting by it.
func (w *worker) drive(ctx context.Context, t driver.Target) (p pass) {
	nudged := map[string]bool{}
	for queue := []driver.Target{t}; len(queue) > 0 && !deadline.Near(ctx, 0); queue = queue[1:] {
		s, err := w.session(ctx, queue[0])
		if queue[0].Key() == t.Key() {
			p.saved = nil
		}
		if err == nil && (s.tx.Held() || !s.run(ctx)) {
			continue
		}
		if err == nil && queue[0].Key() == t.Key() {
			if p = s.pass; s.stopped == nil {
				p.saved = s
			}
		}
		var next []driver.Target
		if err = cmp.Or(err, s.stopped); err == nil {
			next, err = s.keptWaiting(ctx, nudged)
		}
		if err != nil {
			return pass{trouble: cmp.Or(p.trouble, err), saved: p.saved}
		}
		queue = append(queue, next...)
	}
	return p
}

func (w *worker) session(ctx context.Context, t driver.Target) (s *session, err error) {
	s = &session{view: w.opened, own: w.own}
	if w.opened = nil; s.view == nil {
		s.view, err = w.e.open(ctx, t, w.docs)
	}
	return s, err
}

// keptWaiting returns the targets that can go on now that the session is over:
// its own, if a job was added meanwhile, and the next in line for a shared channel.
func (s *session) keptWaiting(ctx context.Context, nudged map[string]bool) (targets []driver.Target, err error) {
	inbox, err := s.neighbours(ctx)
	if slices.ContainsFunc(inbox, func(j *model.Job) bool {
		offered := slices.ContainsFunc(s.offered, func(o *model.Job) bool { return o.ID == j.ID })
		return j.TargetKey == s.state.Target.Key() && !offered
	}) {
		targets = append(targets, s.state.Target)
	}
	for _, j := range inbox {
		if s.traits.SharedChannels && inLine(j) && !behind(inbox, j) && !nudged[j.ID] {
			nudged[j.ID], targets = true, append(targets, j.Target)
		}
	}
	return targets, err
}

// neighbours returns the jobs of this target and of those that share its channels.
func (v *view) neighbours(ctx context.Context) ([]*model.Job, error) {
	t := v.state.Target
	if v.traits.SharedChannels {
		return v.e.Ledger.Inbox(ctx, string(t.Kind)+"/"+t.IDs[0]+"/")
	}
	return v.e.Ledger.Inbox(ctx, t.Key()+"#")
}

// inLine reports whether a job waits for its turn on its channel. One that
// keeps failing holds nobody up.
func inLine(j *model.Job) bool {
	return j.Rolling() && j.Trouble == "" && (j.State == contract.Queued || j.Rollout.Phase == model.Undoing)
}

// behind reports whether another target's release goes to j's channel before j:
// a way back comes first, and then the older request.
func behind(inbox []*model.Job, j *model.Job) bool {
	return slices.ContainsFunc(inbox, func(other *model.Job) bool {
		if other.TargetKey == j.TargetKey || !inLine(other) || other.Channel.ID != j.Channel.ID {
			return false
		}
		if other.GoesBack() != j.GoesBack() {
			return other.GoesBack()
		}
		return model.InOrder(other, j) < 0
	})
}

// stillDeleting is how long after a delete its invocation counts as at work.
const stillDeleting = 30 * time.Second

// Tick returns every target with pending work, oldest work first, and reports
// how long the most overdue has waited. While an invocation is deleting, a prune
// is neither overdue nor a reason to start on its target, since each further
// invocation would add to the rate of calls.
func (e *Engine) Tick(ctx context.Context) (targets []driver.Target, err error) {
	inbox, err := e.Ledger.Inbox(ctx, "")
	if err != nil {
		return nil, err
	}
	now := e.Clock.Now()
	deleting := slices.ContainsFunc(inbox, func(j *model.Job) bool { return now.Sub(j.Removal.At) < stillDeleting })
	var oldest time.Duration
	for _, j := range inbox {
		if !deleting || j.Request.Action != contract.Prune {
			targets, oldest = append(targets, j.Target), max(oldest, now.Sub(cmp.Or(stuckSince(j), now)))
		}
	}
	e.Metrics.Put("OldestWorkSeconds", "Seconds", oldest.Seconds())
	return targets, nil
}

// stuckSince is when a job began to fail, or to wait to start, to be announced or
// for AWS to act. It is zero for a rollout that is taking its time.
func stuckSince(j *model.Job) time.Time {
	switch {
	case j.Tries > 0:
		return j.Since
	case !j.Rolling():
		return j.Accepted
	}
	return j.Rollout.StalledAt
}
