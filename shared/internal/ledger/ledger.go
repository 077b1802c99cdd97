// Package ledger is Imprint's memory: each target's state and lease, its inbox
// of accepted requests, and its history. The partitions of the store are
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
	"time"

	"imprint/shared/internal/model"
	"imprint/shared/internal/store"
)

// Ledger holds the targets of one function.
type Ledger struct {
	store    store.Store
	function string
	now      func() time.Time
}

// New returns the ledger of the function named, such as "appconfig".
func New(s store.Store, function string, now func() time.Time) *Ledger {
	return &Ledger{store: s, function: function, now: now}
}

func (l *Ledger) stateKey(target string) store.Key {
	return store.Key{PK: "targets#" + l.function, SK: target}
}

// States returns every target's state, managed or not.
func (l *Ledger) States(ctx context.Context) ([]*model.State, error) {
	return store.Values[*model.State](ctx, l.store, store.Range{PK: l.stateKey("").PK})
}
