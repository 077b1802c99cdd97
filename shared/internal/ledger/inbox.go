package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/model"
	"imprint/shared/internal/store"
)

const (
	// receiptLife outlasts the 14 days that a dead-letter queue keeps a message.
	receiptLife = 15 * 24 * time.Hour
	refusalLife = 7 * 24 * time.Hour
)

func (l *Ledger) workKey(t model.Ticket) store.Key {
	return store.Key{PK: "work#" + l.function, SK: t.TargetKey + "#" + t.ID}
}

func receiptKey(receipt string) store.Key {
	sum := sha256.Sum256([]byte(receipt))
	return store.Key{PK: "receipt#" + hex.EncodeToString(sum[:]), SK: "-"}
}

// Receipt is the job that a request became: as accepted while it is pending,
// and with its outcome once it is Done.
type Receipt struct {
	// Job is nil if the request has not been seen.
	Job      *model.Job
	revision string
}

// Receipt looks a request up.
func (l *Ledger) Receipt(ctx context.Context, receipt string) (Receipt, error) {
	row, err := store.Get[*model.Job](ctx, l.store, receiptKey(receipt))
	return Receipt{Job: row.Value, revision: row.Revision}, err
}

// Accept adds a job to its target's inbox and replaces the receipt given. It
// returns false if a repeat of the request got there first.
func (l *Ledger) Accept(ctx context.Context, j *model.Job, replaces Receipt) (bool, error) {
	_, err := store.Swap(ctx, l.store, replaces.revision,
		store.Write{Key: receiptKey(j.Receipt), Value: j},
		store.Write{Key: l.workKey(j.Ticket), Value: j})
	if errors.Is(err, store.ErrStale) {
		return false, nil
	}
	return err == nil, err
}

// Job returns a job as it is now, and whether it has left the inbox.
func (l *Ledger) Job(ctx context.Context, t model.Ticket) (j *model.Job, finished bool, err error) {
	row, err := store.Get[*model.Job](ctx, l.store, l.workKey(t))
	if err != nil || row.Value != nil {
		return row.Value, false, err
	}
	receipt, err := l.Receipt(ctx, t.Receipt)
	switch {
	case err != nil:
		return nil, false, err
	case receipt.Job == nil:
		return nil, false, contract.Errorf(contract.NotFound, "the outcome of request %s is no longer kept: see history", t.ID)
	case receipt.Job.ID != t.ID:
		// The request failed and was sent again.
		return l.Job(ctx, receipt.Job.Ticket)
	}
	return receipt.Job, true, nil
}

// Inbox returns the pending jobs of the targets whose keys have the prefix, in
// the order in which they were asked for.
func (l *Ledger) Inbox(ctx context.Context, prefix string) ([]*model.Job, error) {
	jobs, err := store.Values[*model.Job](ctx, l.store, store.Range{PK: l.workKey(model.Ticket{}).PK, Prefix: prefix})
	slices.SortFunc(jobs, model.InOrder)
	return jobs, err
}

// PutRefusal records a refusal that belongs to no target. A repeat of the
// subject replaces it.
func (l *Ledger) PutRefusal(ctx context.Context, subject string, r contract.Refusal) error {
	key := store.Key{PK: "refused#" + l.function, SK: receiptKey(subject).PK}
	return store.Put(ctx, l.store, store.Write{Key: key, Value: r, Expires: r.At.Add(refusalLife)})
}

// Refusals returns the last week's refusals that belong to no target.
func (l *Ledger) Refusals(ctx context.Context) ([]contract.Refusal, error) {
	all, err := store.Values[contract.Refusal](ctx, l.store, store.Range{PK: "refused#" + l.function, Limit: 1000})
	return slices.DeleteFunc(all, func(r contract.Refusal) bool { return l.now().Sub(r.At) > refusalLife }), err
}
