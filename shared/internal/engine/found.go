package engine

import (
	"context"
	"errors"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/document"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
)

// found creates the job's target with the document as its first version, under
// a lease on the name. The job then goes the usual way: the target's first
// session finds that version, and the job claims it by its digest.
func (e *Engine) found(ctx context.Context, j *ledger.Job, doc *document.Checked) error {
	kind, name := j.Target.Kind, j.Target.Names[0]
	if past, err := e.recall(ctx, kind, j.Target.Names); err != nil {
		return err
	} else if past != nil && j.MadeBy.Before(past.RetiredAt) {
		return errRetired(j)
	}
	trial := *j
	if _, err := e.rehearse(ctx, &trial, doc); err != nil {
		return err
	}
	hold, err := e.acquireName(ctx, driver.Target{Kind: kind, IDs: []string{"name:" + name}})
	if err != nil {
		return err
	}
	s := e.newSession(hold, "")
	exists := func(ctx context.Context) (bool, error) {
		t, err := e.resolve(ctx, j.Request.Target)
		if err == nil {
			j.Target = t
		} else if isMissing(err) {
			return false, nil
		}
		return err == nil, err
	}
	draft := driver.Draft{Document: *doc, Mark: j.ID, Description: j.Request.Description}
	err = s.persist(ctx, func() error {
		if ok, err := exists(ctx); ok || err != nil {
			return err
		}
		return s.write(ctx, exists, func(ctx context.Context) error {
			t, err := s.drv.(driver.Founder).Found(ctx, name, draft)
			if err == nil {
				j.Target = t
			}
			return err
		})
	})
	if s.stopped == nil {
		_ = hold.Release(ctx) // Unreleased, the lease only has to expire.
	}
	return err
}

func (e *Engine) acquireName(ctx context.Context, t driver.Target) (*ledger.Hold, error) {
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		hold, err := e.Ledger.Acquire(ctx, t)
		if !errors.Is(err, ledger.ErrHeld) {
			return hold, err
		}
		if deadline.Near(ctx, pause) || deadline.Sleep(ctx, jitter(pause)) != nil {
			return nil, contract.Errorf(contract.Busy, "another request is creating this target; try again")
		}
	}
}
