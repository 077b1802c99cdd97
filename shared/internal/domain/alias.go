package domain

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"imprint/shared/contract"
)

const (
	ipv4 = types.RRTypeA
	ipv6 = types.RRTypeAaaa
)

// alias is the place of one of the domain's alias records.
type alias struct {
	zone string
	kind types.RRType
}

// claimed returns the targets that make the record at a place attach's own.
func (r *record) claimed(at alias) []string {
	switch at.kind {
	case ipv4:
		return r.Aliases[at.zone]
	case ipv6:
		return r.IPv6Aliases[at.zone]
	}
	return nil
}

func (r *record) setClaimed(at alias, targets []string) {
	claims := &r.Aliases
	if at.kind == ipv6 {
		claims = &r.IPv6Aliases
	}
	if *claims == nil {
		*claims = map[string][]string{}
	}
	if (*claims)[at.zone] = targets; len(targets) == 0 {
		delete(*claims, at.zone)
	}
}

// aliasesOf lists the records that an attachment needs, on a domain that exists.
// One of type AAAA that attach made is kept current if the domain loses IPv6.
func (t *turn) aliasesOf(a *attachment) []alias {
	switch forIPv6 := (alias{a.Zone, ipv6}); {
	case a.Zone == "":
		return nil
	case t.seen.site.dualStack() || t.claimed(forIPv6) != nil:
		return []alias{{a.Zone, ipv4}, forIPv6}
	}
	return []alias{{a.Zone, ipv4}}
}

// lacksIPv6 reports whether a dual-stack domain is without its AAAA record.
func (o *observer) lacksIPv6(ctx context.Context, a *attachment) bool {
	if a.Zone == "" || !o.site.dualStack() {
		return false
	}
	found, _ := o.readAlias(ctx, alias{a.Zone, ipv6}) // The write that follows reports a failed read.
	return found.target() != o.site.target
}

// readAlias returns the plain alias record at a place, or the zero value.
func (o *observer) readAlias(ctx context.Context, at alias) (recordSet, error) {
	sets, err := o.records(ctx, at.zone)
	if i := slices.IndexFunc(sets, func(r recordSet) bool { return r.Type == at.kind && r.target() != "" }); i >= 0 {
		return sets[i], nil
	}
	return recordSet{}, err
}

// writeAlias replaces old with an alias of a domain, or with nothing if that is nil.
func (t *turn) writeAlias(ctx context.Context, at alias, old recordSet, to *site) error {
	replace := func(ctx context.Context) error { return t.dns.replace(ctx, at, t.name, old, to) }
	return t.write(ctx, replace, func() (bool, error) {
		delete(t.seen.zones, at.zone)
		found, err := t.seen.readAlias(ctx, at)
		if to == nil {
			return found.target() == "", err
		}
		return found.target() == to.target, err
	})
}

// putAliases finds an old alias only where attach made one for a domain of this
// name that has been deleted since.
func (t *turn) putAliases(ctx context.Context, a *attachment) error {
	site := t.seen.site
	for _, at := range t.aliasesOf(a) {
		old, err := t.seen.readAlias(ctx, at)
		if err == nil && old.target() != site.target {
			err = claim(t.claimed(at), site.target, func(made []string) { t.setClaimed(at, made) },
				func() error { return t.writeAlias(ctx, at, old, site) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeAliases deletes the records that attach made, in every zone.
func (t *turn) removeAliases(ctx context.Context) error {
	var places []alias
	for _, zone := range slices.Sorted(maps.Keys(t.IPv6Aliases)) {
		places = append(places, alias{zone, ipv6})
	}
	for _, zone := range slices.Sorted(maps.Keys(t.Aliases)) {
		places = append(places, alias{zone, ipv4})
	}
	for _, at := range places {
		found, err := t.seen.readAlias(ctx, at)
		if slices.Contains(t.claimed(at), found.target()) {
			err = t.writeAlias(ctx, at, found, nil)
		}
		if err != nil && contract.TypeOf(err) != contract.NotFound {
			return err
		}
		t.setClaimed(at, nil)
	}
	return nil
}
