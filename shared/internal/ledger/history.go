package ledger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/model"
	"imprint/shared/internal/store"
)

const (
	versionPrefix = "version#"
	releasePrefix = "release#"
)

// History is one target's versions and releases. Reads see only what is saved.
type History struct {
	store  store.Store
	pk     string
	stored contents
	staged map[store.Key]staged
}

// staged is a version or a release that may have changed.
type staged struct {
	version *model.Version
	release *model.Release
}

func newHistory(s store.Store, target string) History {
	return History{store: s, pk: "history#" + target, stored: contents{}, staged: map[store.Key]staged{}}
}

func (h *History) key(format string, args ...any) store.Key {
	return store.Key{PK: h.pk, SK: fmt.Sprintf(format, args...)}
}

func (h *History) within(format string, args ...any) store.Range {
	return store.Range{PK: h.pk, Prefix: fmt.Sprintf(format, args...)}
}

func (h *History) versionKey(r model.Ref) store.Key {
	return h.key(versionPrefix+"%012d#%s", r.Number, r.Mark)
}

// PutVersion stages a version's record. Its value is taken at the save.
func (h *History) PutVersion(v *model.Version) { h.staged[h.versionKey(v.Ref)] = staged{version: v} }

// PutRelease stages a row of the history. A later state replaces the row.
func (h *History) PutRelease(r model.Release) {
	h.staged[h.key(releasePrefix+"%012d", r.Sequence)] = staged{release: &r}
}

// versionWrites returns a version's record, and then its entries in the indexes.
func (h *History) versionWrites(v *model.Version) []store.Write {
	writes := []store.Write{{Key: h.versionKey(v.Ref), Value: v}, {Key: h.key("id#%s#%s", v.ID, v.Mark), Value: v.Ref}}
	if v.Document.Digest == "" {
		return writes
	}
	entry := store.Write{Key: h.key("digest#%s#%s#%012d#%s", v.Document.Digest, v.Outside, v.Number, v.Mark)}
	if !v.Gone {
		entry.Value = v.Ref
	}
	return append(writes, entry)
}

// unsaved returns the writes that the history needs, each record's together.
func (h *History) unsaved() (groups [][]store.Write) {
	for _, key := range slices.SortedFunc(maps.Keys(h.staged), func(a, b store.Key) int { return cmp.Compare(a.SK, b.SK) }) {
		writes := []store.Write{{Key: key, Value: h.staged[key].release}}
		if v := h.staged[key].version; v != nil {
			writes = h.versionWrites(v)
		}
		if writes = slices.DeleteFunc(writes, h.stored.has); len(writes) > 0 {
			groups = append(groups, writes)
		}
	}
	return groups
}

// Version returns a version's record, or nil if the history has none.
func (h *History) Version(ctx context.Context, r model.Ref) (*model.Version, error) {
	row, err := store.Get[*model.Version](ctx, h.store, h.versionKey(r))
	if row.Value != nil {
		h.stored.note(h.versionWrites(row.Value)...)
	}
	return row.Value, err
}

// Versions returns every version's record, oldest first.
func (h *History) Versions(ctx context.Context) ([]*model.Version, error) {
	versions, err := store.Values[*model.Version](ctx, h.store, h.within(versionPrefix))
	for _, v := range versions {
		h.stored.note(h.versionWrites(v)...)
	}
	return versions, err
}

// Numbered returns the versions that have had a number.
func (h *History) Numbered(ctx context.Context, number int64) ([]model.Ref, error) {
	return store.Values[model.Ref](ctx, h.store, h.within(versionPrefix+"%012d#", number))
}

// WithID returns the versions that have had an AWS id.
func (h *History) WithID(ctx context.Context, id string) ([]model.Ref, error) {
	return store.Values[model.Ref](ctx, h.store, h.within("id#%s#", id))
}

// WithDigest returns the newest retained versions of a document that were made
// under the same outside settings.
func (h *History) WithDigest(ctx context.Context, digest, outside string) ([]model.Ref, error) {
	r := h.within("digest#%s#%s#", digest, outside)
	r.Reverse, r.Limit = true, 20
	return store.Values[model.Ref](ctx, h.store, r)
}

// VersionPage returns up to limit versions after a position, newest first, and
// the position of the next page, which is empty at the end. Unlike the other
// reads, pages include what is staged.
func (h *History) VersionPage(ctx context.Context, after string, limit int) ([]*model.Version, string, error) {
	return page(ctx, h, versionPrefix, after, limit,
		func(s staged) *model.Version { return s.version }, func(*model.Version) bool { return true })
}

// ReleasePage is VersionPage for the releases that keep accepts.
func (h *History) ReleasePage(ctx context.Context, after string, limit int, keep func(*model.Release) bool) (
	[]*model.Release, string, error,
) {
	return page(ctx, h, releasePrefix, after, limit, func(s staged) *model.Release { return s.release }, keep)
}

func page[T any](ctx context.Context, h *History, prefix, after string, limit int, of func(staged) *T, keep func(*T) bool) (
	values []*T, next string, err error,
) {
	if after != "" && !strings.HasPrefix(after, prefix) {
		return nil, "", contract.Errorf(contract.InvalidRequest, "cursor is not a next_cursor from history")
	}
	found := map[string]*T{}
	r := store.Range{PK: h.pk, Prefix: prefix, After: after, Reverse: true, Limit: limit + 1}
	for more := true; more && len(found) <= limit; {
		rows, err := store.Query[*T](ctx, h.store, r)
		if err != nil {
			return nil, "", err
		}
		for _, row := range rows {
			if r.After = row.Key.SK; keep(row.Value) {
				found[row.Key.SK] = row.Value
			}
		}
		more = len(rows) == r.Limit
	}
	for key, s := range h.staged {
		if value := of(s); value != nil && keep(value) && (after == "" || key.SK < after) {
			found[key.SK] = value
		}
	}
	for _, sk := range slices.Backward(slices.Sorted(maps.Keys(found))) {
		if len(values) == limit {
			return values, next, nil
		}
		values, next = append(values, found[sk]), sk
	}
	return values, "", nil
}
