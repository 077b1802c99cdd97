package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/model"
	"imprint/shared/internal/store"
)

// ErrHeld says that another invocation has taken the target's lease.
var ErrHeld = errors.New("another request holds the target")

// head is the record that holds a target's lease.
type head struct {
	model.State
	LeaseUntil time.Time `json:"lease_until,omitzero"`
}

// Tx is a working copy of one target. Changes to it stay in memory until Renew
// or Close, which write whatever differs from the store. A Tx that is only read
// needs neither.
type Tx struct {
	*model.State
	History

	ledger *Ledger
	// saved is the head as the store has it, at revision.
	saved    head
	revision string
	leased   bool
	finished []*model.Job
}

// Open reads a target's state and inbox.
func (l *Ledger) Open(ctx context.Context, t driver.Target) (*Tx, error) {
	row, err := store.Get[head](ctx, l.store, l.stateKey(t.Key()))
	if err != nil {
		return nil, err
	}
	if row.Revision == "" {
		row.Value.Target = t
	}
	tx := &Tx{State: &row.Value.State, History: newHistory(l.store, t.Key()), ledger: l, revision: row.Revision}
	tx.saved = clone(row.Value)
	if tx.Channels == nil {
		tx.Channels = map[string]*model.Channel{}
	}
	if tx.Parameters == nil {
		tx.Parameters = map[string]string{}
	}
	jobs, err := l.Inbox(ctx, t.Key()+"#")
	for _, j := range jobs {
		tx.Add(j)
	}
	return tx, err
}

func clone[T any](value T) (copied T) {
	_ = json.Unmarshal([]byte(encode(value)), &copied) // What was just encoded decodes.
	return copied
}

// Add puts a job that is in the store's inbox into the working copy.
func (tx *Tx) Add(j *model.Job) {
	tx.stored.note(tx.jobWrite(j))
	tx.Jobs = append(tx.Jobs, j)
	slices.SortFunc(tx.Jobs, model.InOrder)
}

// Finish moves a job from the inbox to its receipt.
func (tx *Tx) Finish(j *model.Job) {
	tx.Jobs = slices.DeleteFunc(slices.Clone(tx.Jobs), func(other *model.Job) bool { return other == j })
	tx.finished = append(tx.finished, j)
}

// Held reports whether someone else had the lease when the target was read.
func (tx *Tx) Held() bool { return !tx.leased && tx.saved.LeaseUntil.After(tx.ledger.now()) }

// Abandoned reports whether the last holder never let go: it may have crashed.
func (tx *Tx) Abandoned() bool { return !tx.leased && !tx.saved.LeaseUntil.IsZero() }

// Leased reports whether this Tx has taken the lease.
func (tx *Tx) Leased() bool { return tx.leased }

// Changed reports whether there is anything to save.
func (tx *Tx) Changed() bool {
	return encode(tx.State) != encode(&tx.saved.State) || len(tx.unsaved()) > 0 || len(tx.jobWrites()) > 0
}

// Renew saves, and takes or extends the lease. It fails with ErrHeld in its chain
// if anyone else has saved since Open.
func (tx *Tx) Renew(ctx context.Context) (until time.Time, err error) {
	err = tx.save(ctx, true)
	return tx.saved.LeaseUntil, err
}

// Close saves, and gives up the lease. If it never took the lease and nothing
// has changed, it writes nothing.
func (tx *Tx) Close(ctx context.Context) error {
	if !tx.leased && !tx.Changed() {
		return nil
	}
	return tx.save(ctx, false)
}

// save writes in one commit if that fits, and otherwise in an order that a crash
// may cut anywhere. The history goes first, beside the old state with the new
// counters, so that no number is given twice. The jobs go last, since a job that
// lags behind the state only repeats a step.
func (tx *Tx) save(ctx context.Context, keep bool) error {
	history, jobs := tx.unsaved(), tx.jobWrites()
	for len(history) > 0 && len(slices.Concat(history...))+len(slices.Concat(jobs...)) > room {
		ahead := tx.saved.State
		ahead.Highest, ahead.Sequence = tx.Highest, tx.Sequence
		if err := tx.commit(ctx, ahead, true, take(&history)); err != nil {
			return err
		}
	}
	for rest := append(history, jobs...); ; {
		writes := take(&rest)
		if err := tx.commit(ctx, *tx.State, keep || len(rest) > 0, writes); err != nil {
			return err
		}
		if len(rest) == 0 {
			tx.finished = nil
			clear(tx.staged)
			return nil
		}
	}
}

// room is how many writes a commit takes beside the head.
const room = store.MaxWrites - 1

// take removes as many whole groups as fit in one commit.
func take(groups *[][]store.Write) (writes []store.Write) {
	for len(*groups) > 0 && len(writes)+len((*groups)[0]) <= room {
		writes, *groups = append(writes, (*groups)[0]...), (*groups)[1:]
	}
	return writes
}

func (tx *Tx) commit(ctx context.Context, state model.State, keep bool, writes []store.Write) error {
	next := head{State: state}
	if keep {
		next.LeaseUntil = tx.ledger.now().Add(lease.Duration)
	}
	guard := store.Write{Key: tx.ledger.stateKey(tx.Target.Key()), Value: &next}
	revision, err := store.Swap(ctx, tx.ledger.store, tx.revision, append([]store.Write{guard}, writes...)...)
	if errors.Is(err, store.ErrStale) {
		return contract.Errorf(contract.Busy, "%s: %w; try again", tx.Target.Key(), ErrHeld)
	}
	if err != nil {
		return err
	}
	tx.saved, tx.revision, tx.leased = clone(next), revision, keep
	tx.stored.note(writes...)
	return nil
}

func (tx *Tx) jobWrite(j *model.Job) store.Write {
	return store.Write{Key: tx.ledger.workKey(j.Ticket), Value: j}
}

// jobWrites returns, for each job that has changed, the writes that go together.
func (tx *Tx) jobWrites() (groups [][]store.Write) {
	for _, j := range tx.Jobs {
		if w := tx.jobWrite(j); !tx.stored.has(w) {
			groups = append(groups, []store.Write{w})
		}
	}
	for _, j := range tx.finished {
		groups = append(groups, []store.Write{
			{Key: tx.ledger.workKey(j.Ticket)},
			{Key: receiptKey(j.Receipt), Value: j, Expires: tx.ledger.now().Add(receiptLife)},
		})
	}
	return groups
}

// contents holds what records are known to hold, so that none is written in vain.
type contents map[store.Key]string

func (c contents) note(writes ...store.Write) {
	for _, w := range writes {
		c[w.Key] = encode(w.Value)
	}
}

func (c contents) has(w store.Write) bool { return c[w.Key] == encode(w.Value) }

func encode(value any) string {
	data, _ := json.Marshal(value) // The commit reports what does not encode.
	return string(data)
}
