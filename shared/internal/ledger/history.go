package ledger

import (
	"context"
	"fmt"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/store"
)

const (
	versionPrefix = "version#"
	releasePrefix = "release#"
)

func (h *Hold) historyKey(format string, args ...any) store.Key {
	return store.Key{PK: "history#" + h.Target.Key(), SK: fmt.Sprintf(format, args...)}
}

func (h *Hold) versionKey(r Ref) store.Key {
	return h.historyKey(versionPrefix+"%012d#%s", r.Number, r.Mark)
}

// PutVersion stages a version's record and its entries in the indexes.
func (h *Hold) PutVersion(v *Version) {
	h.stage(store.Write{Key: h.versionKey(v.Ref), Value: v})
	h.stage(store.Write{Key: h.historyKey("id#%s#%s", v.ID, v.Mark), Value: v.Ref})
	if v.Document.Digest != "" {
		entry := store.Write{Key: h.historyKey("digest#%s#%s#%012d#%s", v.Document.Digest, v.Outside, v.Number, v.Mark)}
		if !v.Gone {
			entry.Value = v.Ref
		}
		h.stage(entry)
	}
}

// Version returns a version's record, or nil if the history has none.
func (h *Hold) Version(ctx context.Context, r Ref) (*Version, error) {
	row, err := store.Get[*Version](ctx, h.ledger.table, h.versionKey(r))
	return row.Value, err
}

// Versions returns every version's record, oldest first.
func (h *Hold) Versions(ctx context.Context) ([]*Version, error) {
	return store.Values[*Version](ctx, h.ledger.table, h.within(versionPrefix))
}

// Numbered returns the versions that have had a number.
func (h *Hold) Numbered(ctx context.Context, number int64) ([]Ref, error) {
	return store.Values[Ref](ctx, h.ledger.table, h.within(versionPrefix+"%012d#", number))
}

// WithID returns the versions that have had an AWS id.
func (h *Hold) WithID(ctx context.Context, id string) ([]Ref, error) {
	return store.Values[Ref](ctx, h.ledger.table, h.within("id#%s#", id))
}

// WithDigest returns the newest retained versions of a document that were made
// under the same outside settings.
func (h *Hold) WithDigest(ctx context.Context, digest, outside string) ([]Ref, error) {
	r := h.within("digest#%s#%s#", digest, outside)
	r.Reverse, r.Limit = true, 20
	return store.Values[Ref](ctx, h.ledger.table, r)
}

func (h *Hold) within(format string, args ...any) store.Range {
	key := h.historyKey(format, args...)
	return store.Range{PK: key.PK, Prefix: key.SK}
}

// PutRelease stages a row of the history. A later state replaces the row.
func (h *Hold) PutRelease(r Release) {
	h.stage(store.Write{Key: h.historyKey(releasePrefix+"%012d", r.Sequence), Value: r})
}

// VersionPage returns up to limit versions after a position, newest first, and
// the position of the next page, which is empty at the end.
func (h *Hold) VersionPage(ctx context.Context, after string, limit int) ([]*Version, string, error) {
	return page(ctx, h, versionPrefix, after, limit, func(*Version) bool { return true })
}

// ReleasePage is VersionPage for the releases that keep accepts.
func (h *Hold) ReleasePage(ctx context.Context, after string, limit int, keep func(Release) bool) ([]Release, string, error) {
	return page(ctx, h, releasePrefix, after, limit, keep)
}

func page[T any](ctx context.Context, h *Hold, prefix, after string, limit int, keep func(T) bool) ([]T, string, error) {
	if after != "" && !strings.HasPrefix(after, prefix) {
		return nil, "", contract.Errorf(contract.InvalidRequest, "cursor is not a next_cursor from history")
	}
	r := h.within("%s", prefix)
	r.After, r.Reverse, r.Limit = after, true, limit+1
	var values []T
	for {
		rows, err := store.Query[T](ctx, h.ledger.table, r)
		if err != nil {
			return nil, "", err
		}
		for _, row := range rows {
			if keep(row.Value) {
				if len(values) == limit {
					return values, r.After, nil
				}
				values = append(values, row.Value)
			}
			r.After = row.Key.SK
		}
		if len(rows) < r.Limit {
			return values, "", nil
		}
	}
}
