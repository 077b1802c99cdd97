package engine

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/ledger"
)

const (
	firstPoll = 40 * time.Millisecond
	lastPoll  = 2 * time.Second
)

func jitter(d time.Duration) time.Duration { return d/2 + rand.N(d/2+1) }

// await works on a job, or watches another holder do so, until its caller can
// be answered. It holds no lease while it waits.
func (e *Engine) await(ctx context.Context, j *ledger.Job, r contract.Request) (any, error) {
	ticket, finished := j.Ticket, j.Done
	var joiner *ledger.Job
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		var wake time.Time
		var trouble error
		if !finished {
			wake, trouble = e.drive(ctx, j.Target, ticket.ID)
		}
		watched, left, err := e.Ledger.Job(ctx, ticket)
		if err == nil && left && watched.Joined != nil {
			joiner, ticket = watched, *watched.Joined
			watched, left, err = e.Ledger.Job(ctx, ticket)
		}
		if err != nil {
			return nil, err
		}
		if finished = left; finished || watched.Parked && !watched.Done && !r.Wait {
			return e.answer(ctx, r, cmp.Or(joiner, watched), watched)
		}
		if trouble != nil && (!watched.Parked || !r.Wait) {
			return nil, contract.Errorf(contract.TypeOf(trouble), "%w (the request is accepted, and goes on in the background)", trouble)
		}
		sleep := jitter(pause)
		if !wake.IsZero() {
			sleep = wake.Sub(e.Now())
		}
		if deadline.Near(ctx, sleep) || deadline.Sleep(ctx, sleep) != nil {
			return nil, contract.Errorf(contract.Busy,
				"%s: the %s is not finished and goes on in the background; send the same request again to wait for it", r.Target, r.Action)
		}
	}
}
