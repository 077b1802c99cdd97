package domain

import (
	"context"
	"slices"

	"imprint/shared/contract"
)

// detach removes a base path's mapping and, once nothing else needs them, the
// alias records, the parameter and the domain: each only if attach made it.
func (t *turn) detach(ctx context.Context, a *attachment) error {
	a.Reason = ""
	if err := t.removeMapping(ctx, a); err != nil {
		return err
	}
	if !t.inUse() {
		// The records go first, so that none ever points at a name that is gone.
		if err := t.removeAliases(ctx); err != nil {
			return err
		}
		if err := t.setParameter(ctx, ""); err != nil {
			return err
		}
		if gone, err := t.removeSite(ctx, a); !gone || err != nil {
			return err
		}
	}
	a.enter(contract.Detached, "")
	return nil
}

// inUse reports whether anything is served on the domain, or is about to be.
func (t *turn) inUse() bool {
	site := t.seen.site
	return len(t.seen.mappings) > 0 || site != nil && site.routing != mappingsOnly ||
		slices.ContainsFunc(t.Attachments, func(a *attachment) bool { return a.pending() && !a.Detach && site != nil })
}

func (t *turn) removeMapping(ctx context.Context, a *attachment) error {
	if err := t.seen.look(ctx); err != nil {
		return err
	}
	if m, mapped := t.seen.mappings[a.Path]; mapped && slices.Contains(a.Made, m.route) {
		site := t.seen.site
		err := t.write(ctx, func(ctx context.Context) error { return t.gateway.deleteMapping(ctx, site, m) },
			t.seen.shows(ctx, func() bool { return t.seen.mappings[a.Path] != m }))
		if err != nil {
			return err
		}
	}
	a.Made = nil
	return nil
}

// removeSite reports whether nothing is left to do.
func (t *turn) removeSite(ctx context.Context, a *attachment) (bool, error) {
	// Deleting a domain takes its mappings along, so the last look must be fresh.
	t.seen.looked = false
	if err := t.seen.look(ctx); err != nil {
		return false, err
	}
	site := t.seen.site
	if site == nil || !site.owned || t.inUse() {
		return true, nil
	}
	if t.delayed(a) {
		return false, nil
	}
	return true, t.write(ctx, func(ctx context.Context) error { return t.gateway.deleteSite(ctx, site) },
		t.seen.shows(ctx, func() bool { return t.seen.site == nil }))
}
