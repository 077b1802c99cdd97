package engine

import (
	"context"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// await works on the job, or watches another holder do so, until its caller can
// be answered. It holds no lease while it waits.
func (in *intake) await(ctx context.Context) (any, error) {
	w := worker{e: in.e, docs: in.docs, own: in.job.ID}
	if in.view != nil {
		in.view.tx.Add(in.job)
		w.opened = in.view
	}
	own, watched, finished := in.job, in.job, in.job.Done
	for attempt := 0; ; attempt++ {
		var p pass
		var err error
		if !finished {
			p = w.drive(ctx, in.job.Target)
		}
		if watched, finished, err = p.find(ctx, in.e.Ledger, watched.Ticket); err != nil {
			return nil, err
		}
		if finished && watched.Joined != nil {
			own, w.own = watched, watched.Joined.ID
			if watched, finished, err = p.find(ctx, in.e.Ledger, *watched.Joined); err != nil {
				return nil, err
			}
		} else if own.Joined == nil || own.ID == watched.ID {
			own = watched
		}
		patient := watched.Parked && in.call.Wait
		switch {
		case finished, watched.Parked && !watched.Done && !in.call.Wait:
			return in.answer(ctx, own, watched)
		case p.trouble != nil && !patient:
			return nil, contract.Errorf(contract.TypeOf(p.trouble),
				"%w (the request is accepted, and goes on in the background)", p.trouble)
		}
		pause := deadline.Backoff(attempt)
		if !p.wake.IsZero() {
			pause = p.wake.Sub(in.e.Clock.Now())
		}
		if !deadline.Wait(ctx, pause) {
			return nil, contract.Errorf(contract.Busy,
				"%s: the %s is not finished and goes on in the background; send the same request again to wait for it",
				in.call.Target, in.call.Action)
		}
	}
}

// answer words the outcome of a caller's own job. Watched is the release that
// the job joined, or the job itself.
func (in *intake) answer(ctx context.Context, own, watched *model.Job) (any, error) {
	r := in.call.Request
	switch {
	case watched.Error != nil && watched.Rollout == nil:
		return nil, watched.Error
	case r.Action == contract.Configure:
		return configured(own), nil
	case r.Action == contract.Prune:
		return in.e.pruned(ctx, own)
	case r.Action == contract.Retire:
		return report.Retirement(own.Request, own.State, own.Removal, own.Warnings...), nil
	}
	j := *watched
	j.Request, j.Created, j.Warnings = own.Request, own.Created, slices.Clone(own.Warnings)
	j.Warn(watched.Warnings...)
	aborted := r.Action == contract.Abort && j.State == contract.RolledBack
	switch {
	case r.Wait && j.State != contract.Live && j.State != contract.Published && !aborted:
		return nil, contract.Errorf(contract.ReleaseFailed, "%s", report.Ended(&j))
	case j.Error != nil:
		return nil, j.Error
	}
	return report.Result(&j, in.e.Drivers[j.Target.Kind].Fields(j.Version.ID)), nil
}
