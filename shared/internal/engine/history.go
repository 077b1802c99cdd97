package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

const defaultPage = 50

// cursor holds a position in each of history's lists. On a later page, an empty
// position means that the list has ended.
type cursor struct {
	Versions string `json:"v,omitempty"`
	Releases string `json:"r,omitempty"`
}

func parseCursor(text string) (at cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if text != "" && (err != nil || json.Unmarshal(data, &at) != nil || at == cursor{}) {
		return at, contract.Errorf(contract.InvalidRequest, "cursor is not a next_cursor from history")
	}
	return at, nil
}

// next spells the cursor for a result, or is nil at the end.
func (c cursor) next() *string {
	if c == (cursor{}) {
		return nil
	}
	data, _ := json.Marshal(c) // Strings always encode.
	return new(base64.RawURLEncoding.EncodeToString(data))
}

func (e *Engine) history(ctx context.Context, r contract.Request) (contract.HistoryResult, error) {
	out := contract.HistoryResult{Target: r.Target, Versions: []contract.VersionInfo{}, Releases: []contract.ReleaseInfo{}}
	at, err := parseCursor(r.Cursor)
	if err != nil {
		return out, err
	}
	t, err := e.locate(ctx, r.Target)
	if isMissing(err) {
		refused, err := e.refusedBeforeCreation(ctx, t, r.Target, err)
		for _, refusal := range refused {
			out.Releases = append(out.Releases, contract.ReleaseInfo{
				Action: contract.Publish, Channel: refusal.Channel, State: contract.Failed,
				Reason: &refusal.Reason, Actor: refusal.Actor, At: refusal.At,
			})
		}
		return out, err
	}
	if err != nil {
		return out, err
	}
	v, err := e.read(ctx, t, nil)
	first, limit := r.Cursor == "", cmp.Or(r.Limit, defaultPage)
	if err == nil && first {
		v, err = withOutside(ctx, v)
	}
	var next cursor
	var versions []*model.Version
	var releases []*model.Release
	if err == nil && (first || at.Versions != "") {
		versions, next.Versions, err = v.tx.VersionPage(ctx, at.Versions, limit)
	}
	if err == nil && (first || at.Releases != "") {
		releases, next.Releases, err = v.tx.ReleasePage(ctx, at.Releases, limit, func(row *model.Release) bool {
			return r.Channel == "" || row.ChannelID == r.Channel || row.Channel != nil && *row.Channel == r.Channel
		})
	}
	// The ledger has the bearers of a reissued number in no order.
	slices.SortStableFunc(versions, model.NewestFirst)
	for _, version := range versions {
		out.Versions = append(out.Versions, report.Version(version, v.drv.Fields(version.ID)))
	}
	for _, row := range releases {
		out.Releases = append(out.Releases, row.ReleaseInfo)
	}
	out.NextCursor = next.next()
	return out, err
}

// withOutside returns a view that has the versions and the moves that were made
// outside Imprint. They stay unsaved, with one exception: a number that Imprint
// gives to such a version must hold once it is shown, so it is saved, or the
// version is left out for now.
func withOutside(ctx context.Context, v *view) (*view, error) {
	if _, err := v.catalog.Survey(ctx); err != nil {
		return nil, err
	}
	for _, c := range v.state.ManagedChannels() {
		if v.state.Pending(c) != nil {
			continue
		}
		if _, err := v.look(ctx, c.ID); err != nil && contract.TypeOf(err) != contract.NotFound {
			return nil, err
		}
	}
	if !v.catalog.Provisional() {
		return v, nil
	}
	if s := (&session{view: v}); !v.tx.Held() {
		if s.close(ctx); !errors.Is(s.stopped, ledger.ErrHeld) {
			return v, s.stopped
		}
	}
	return v.e.read(ctx, v.state.Target, nil)
}
