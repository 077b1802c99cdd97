package ledger

import (
	"context"
	"errors"
	"time"

	"imprint/shared/internal/store"
)

// slotMargin keeps jitter from bringing two turns closer than AWS allows.
const slotMargin = 100 * time.Millisecond

// Book returns the caller's turn at a call that the account may make once in
// every interval. While nobody waits, that is now and nothing is booked: a
// queue forms only after AWS has throttled someone, who then passes the time
// before which another try is pointless.
func (l *Ledger) Book(ctx context.Context, interval time.Duration, notBefore time.Time) (time.Time, error) {
	key := store.Key{PK: "slot#" + l.function, SK: "-"}
	for {
		row, err := store.Get[time.Time](ctx, l.store, key)
		if err != nil {
			return time.Time{}, err
		}
		turn := row.Value
		if notBefore.After(turn) {
			turn = notBefore
		}
		if now := l.now(); !turn.After(now) {
			return now, nil
		}
		_, err = store.Swap(ctx, l.store, row.Revision, store.Write{Key: key, Value: turn.Add(interval + slotMargin)})
		if !errors.Is(err, store.ErrStale) {
			return turn, err
		}
	}
}
