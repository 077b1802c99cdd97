// Package ledger is Imprint's memory: each target's state and lease, its inbox
// of accepted requests, and its history. The partitions of the table are
//
//	targets#<function>   the State of each target
//	work#<function>      the pending Jobs, by target
//	history#<target>     Versions, their two indexes, and Releases
//	receipt#<hash>       the Job that a request became, for repeats
//	refused#<function>   refusals that belong to no target
//	slot#<function>      the next free turn to create a deployment
package ledger

import (
	"context"
	"errors"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/store"
)

// Lease is how long a holder that stops saving keeps a target.
const Lease = 60 * time.Second

// ErrHeld says that another invocation holds the target's lease.
var ErrHeld = errors.New("another request holds the target")

// Ledger holds the targets of one function.
type Ledger struct {
	table    store.Store
	function string
	now      func() time.Time
}

// New returns the ledger of the function named, such as "appconfig".
func New(t store.Store, function string, now func() time.Time) *Ledger {
	return &Ledger{table: t, function: function, now: now}
}

func (l *Ledger) stateKey(target string) store.Key {
	return store.Key{PK: "targets#" + l.function, SK: target}
}

// States returns every target's state, managed or not.
func (l *Ledger) States(ctx context.Context) ([]*State, error) {
	return store.Values[*State](ctx, l.table, store.Range{PK: l.stateKey("").PK})
}

// Hold is a target's state with the changes that are not saved yet.
type Hold struct {
	*State
	// Inherited says that the last holder never let go: it may have crashed.
	Inherited bool

	ledger   *Ledger
	revision string
	leased   bool
	order    []store.Key
	writes   map[store.Key]store.Write
}

// Read returns the target's state without its lease. Changes to it stay in
// memory, which is how a dry run shares the code of a real one.
func (l *Ledger) Read(ctx context.Context, t driver.Target) (*Hold, error) {
	row, err := store.Get[*State](ctx, l.table, l.stateKey(t.Key()))
	if err != nil {
		return nil, err
	}
	if row.Value == nil {
		row.Value = &State{Target: t}
	}
	if row.Value.Channels == nil {
		row.Value.Channels = map[string]*Channel{}
	}
	if row.Value.Parameters == nil {
		row.Value.Parameters = map[string]string{}
	}
	return &Hold{State: row.Value, ledger: l, revision: row.Revision, writes: map[store.Key]store.Write{}}, nil
}

// Acquire takes the target's lease, or returns ErrHeld.
func (l *Ledger) Acquire(ctx context.Context, t driver.Target) (*Hold, error) {
	h, err := l.Read(ctx, t)
	if err != nil {
		return nil, err
	}
	if h.LeaseUntil.After(l.now()) {
		return nil, ErrHeld
	}
	h.leased, h.Inherited = true, !h.LeaseUntil.IsZero()
	if err := h.Save(ctx); err != nil {
		return nil, err
	}
	return h, nil
}

// Leased reports whether changes can be saved.
func (h *Hold) Leased() bool { return h.leased }

// Unsaved counts the records that the next save writes besides the state.
func (h *Hold) Unsaved() int { return len(h.order) }

// Save writes the state and all staged records at once, and renews the lease.
// It fails with ErrHeld in its chain if anyone has held the target since the
// last save, so a success proves that the lease was never broken.
func (h *Hold) Save(ctx context.Context) error { return h.commit(ctx, h.ledger.now().Add(Lease)) }

// Release saves and gives up the lease.
func (h *Hold) Release(ctx context.Context) error { return h.commit(ctx, time.Time{}) }

func (h *Hold) commit(ctx context.Context, until time.Time) error {
	if !h.leased {
		return nil
	}
	h.LeaseUntil = until
	writes := []store.Write{{Key: h.ledger.stateKey(h.Target.Key()), Value: h.State}}
	for _, key := range h.order {
		writes = append(writes, h.writes[key])
	}
	revision, err := store.Swap(ctx, h.ledger.table, h.revision, writes...)
	if errors.Is(err, store.ErrStale) {
		return contract.Errorf(contract.Busy, "%s: %w; try again", h.Target.Key(), ErrHeld)
	}
	if err != nil {
		return err
	}
	h.revision, h.order = revision, nil
	clear(h.writes)
	return nil
}

// stage adds a write to the next save. A pointer's value is taken at the save.
func (h *Hold) stage(w store.Write) {
	if _, ok := h.writes[w.Key]; !ok {
		h.order = append(h.order, w.Key)
	}
	h.writes[w.Key] = w
}
