package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"imprint/shared/internal/catalog"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
)

// worker runs sessions for one caller, or for the schedule.
type worker struct {
	e *Engine
	// own is the job whose caller is waiting, and docs holds its document.
	own  string
	docs *catalog.Documents
	// opened, if set, spares the first session its read of the target.
	opened *view
	// alarms, if set, spares sessions their reads of alarms while it is recent.
	alarms *reading
	// housekeeps says that the worker takes up prunes that are not its caller's.
	housekeeps bool
	// Of the jobs in this drive, stepped holds those that have had their step, wanted
	// those that get one even if they rest, and nudged those that have been given an
	// extra one.
	stepped, wanted, nudged map[string]bool
}

// pass is what came of a worker's sessions on a target.
type pass struct {
	// wake is when the caller's job, or any job if there is no caller, wants
	// another step soon. Trouble is what held it up.
	wake    time.Time
	trouble error
	// saved is the last session, if it saved all that it did.
	saved *session
	// seen holds the jobs of all the sessions that did.
	seen map[string]*model.Job
}

// find returns a job as it is now, and whether it has left the inbox.
func (p pass) find(ctx context.Context, l *ledger.Ledger, t model.Ticket) (j *model.Job, finished bool, err error) {
	if j = p.seen[t.ID]; j != nil && p.saved != nil {
		return j, !slices.Contains(p.saved.state.Jobs, j), nil
	}
	return l.Job(ctx, t)
}

// add takes in a session on the target.
func (p *pass) add(s *session) {
	if p.trouble = cmp.Or(s.trouble, p.trouble); p.wake.IsZero() || !s.wake.IsZero() && s.wake.Before(p.wake) {
		p.wake = s.wake
	}
	if s.stopped != nil {
		return
	}
	p.saved = s
	for _, j := range s.offered {
		p.seen[j.ID] = j
	}
}

// drive runs sessions on the target, unless someone else is, until each job has had
// its step, and then on any target that was kept waiting by it.
func (w *worker) drive(ctx context.Context, t driver.Target) (p pass) {
	w.stepped, w.wanted, w.nudged = map[string]bool{}, map[string]bool{}, map[string]bool{}
	p.seen = map[string]*model.Job{}
	for queue := []driver.Target{t}; len(queue) > 0 && !deadline.Near(ctx, 0); queue = queue[1:] {
		first := queue[0].Key() == t.Key()
		s, err := w.session(ctx, queue[0])
		if first {
			p.saved = nil
		}
		if err == nil && (s.tx.Held() || !s.run(ctx)) {
			continue
		}
		var next []driver.Target
		if err == nil {
			if first {
				p.add(s)
			}
			if err = s.stopped; err == nil {
				next, err = s.keptWaiting(ctx)
			}
		}
		if err != nil && first {
			p.wake, p.trouble = time.Time{}, cmp.Or(p.trouble, err)
			return p
		}
		queue = append(queue, next...)
	}
	return p
}

func (w *worker) session(ctx context.Context, t driver.Target) (s *session, err error) {
	s = &session{view: w.opened, worker: w}
	if w.opened = nil; s.view == nil {
		s.view, err = w.e.open(ctx, t, w.docs)
	}
	if err == nil && w.alarms != nil && time.Since(w.alarms.at) < alarmsLast {
		*s.alarms = w.alarms.alarmCache
	}
	return s, err
}

// keptWaiting returns the targets that can go on now that the session is over: its
// own, if it left a job or one was added meanwhile, and those that have their turn
// at a shared channel or must make way there.
func (s *session) keptWaiting(ctx context.Context) (targets []driver.Target, err error) {
	if s.more {
		return []driver.Target{s.state.Target}, nil
	}
	if !s.tx.Saved() && s.worker.own == "" && !s.traits.SharedChannels {
		return nil, nil // It kept nobody out.
	}
	work, err := s.neighbours(ctx)
	if slices.ContainsFunc(work, func(due model.Due) bool { return s.missed(due) && s.worker.nudge(due) }) {
		targets = append(targets, s.state.Target)
	}
	for _, due := range work {
		blocked := s.channels.Seen(due.Channel).Blocker
		inTheWay := blocked != nil && strings.HasPrefix(blocked.Mark, due.ID) && !due.Urgent &&
			slices.ContainsFunc(work, func(other model.Due) bool { return other.Urgent && other.Before(due) })
		if inTheWay && s.worker.nudge(due) {
			// Those who wait for it get another step afterwards.
			return append(targets, due.Target), err
		}
	}
	for _, due := range work {
		if s.traits.SharedChannels && due.InLine && !behind(work, due) && s.worker.nudge(due) {
			targets = append(targets, due.Target)
		}
	}
	return targets, err
}

// missed reports whether a job came during the session, and is the worker's to take up.
func (s *session) missed(due model.Due) bool {
	if due.Target.Key() != s.state.Target.Key() || due.ID == model.UpkeepID {
		return false
	}
	offered := slices.ContainsFunc(s.offered, func(j *model.Job) bool { return j.ID == due.ID })
	return !offered && (!s.hurried() || due.Rank == model.WayBack)
}

// nudge gives a job one more step in this drive, unless it has had that.
func (w *worker) nudge(due model.Due) bool {
	if w.nudged[due.ID] {
		return false
	}
	w.nudged[due.ID], w.wanted[due.ID] = true, true
	delete(w.stepped, due.ID)
	return true
}

// neighbours returns the work of this target and of those that share its channels.
func (v *view) neighbours(ctx context.Context) ([]model.Due, error) {
	t := v.state.Target
	if v.traits.SharedChannels {
		return v.e.Ledger.Work(ctx, string(t.Kind)+"/"+t.IDs[0]+"/")
	}
	return v.e.Ledger.Work(ctx, t.Key()+"#")
}

// behind reports whether another target's release has its turn at a channel first.
func behind(line []model.Due, own model.Due) bool {
	return slices.ContainsFunc(line, func(other model.Due) bool { return other.Before(own) })
}
