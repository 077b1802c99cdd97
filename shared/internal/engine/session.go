package engine

import (
	"context"
	"errors"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/model"
)

// session is a view that may write. It takes the target's lease with its first
// save, and gives it up when it closes.
type session struct {
	*view
	pass
	// own is the job whose caller is waiting in this invocation.
	own string
	// offered are the jobs that the session has had in view.
	offered []*model.Job
	// verify asks for the parameters to be read back even if none changed.
	verify bool
	// stopped says why the session may not go on. Its lease is left to expire.
	stopped error
}

// Renew implements lease.Holder.
func (s *session) Renew(ctx context.Context) (until time.Time, _ error) {
	if s.stopped == nil {
		s.stopped = s.docs.Flush(ctx)
	}
	if s.stopped == nil {
		until, s.stopped = s.tx.Renew(ctx)
	}
	return until, s.stopped
}

func (s *session) save(ctx context.Context) error {
	_, err := s.Renew(ctx)
	return err
}

func (s *session) close(ctx context.Context) {
	if s.stopped == nil {
		s.stopped = s.docs.Flush(ctx)
	}
	if s.stopped == nil {
		s.stopped = s.tx.Close(ctx)
	}
}

// write is the only way in which a session changes AWS. A change that is in doubt
// could still land, so the session stops and keeps others out until the lease ends.
func (s *session) write(ctx context.Context, c lease.Change) error {
	err := lease.Write(ctx, s, c)
	if lease.InDoubt(err) {
		s.stopped = err
	}
	return err
}

// final reports whether an error is a refusal, which trying again will not mend.
func (s *session) final(err error) bool {
	return err != nil && s.stopped == nil && !contract.TypeOf(err).Retryable()
}

// retry repeats a step that failed for a passing reason. Every step reads
// AWS before it writes, so a repeat does nothing twice.
func (s *session) retry(ctx context.Context, step func() error) error {
	for attempt := 1; ; attempt++ {
		err := step()
		passing := contract.TypeOf(err).Retryable() && !errors.Is(err, driver.ErrThrottled) && s.stopped == nil
		if !passing || attempt > 3 || !deadline.Wait(ctx, deadline.Backoff(attempt)) {
			return err
		}
		s.channels.Forget()
	}
}

// wakeAt asks the invocation to give the job another step without waiting for
// the schedule.
func (s *session) wakeAt(j *model.Job, at time.Time) {
	if (s.own == "" || s.own == j.ID) && (s.wake.IsZero() || at.Before(s.wake)) {
		s.wake = at
	}
}
