package domain

import (
	"context"
	"fmt"

	"imprint/shared/contract"
)

// observations is what a turn has read from AWS, so that it reads each thing
// once, and again only after writing it.
type observations struct {
	// looked says that site and mappings have been read.
	looked bool
	// site is nil if the domain does not exist.
	site     *site
	mappings map[string]mapping

	certificates map[string]*certificate
	records      map[string][]recordSet
	// vetted holds the wishes whose stage and zone were found.
	vetted map[wish]bool
}

func newObservations() observations {
	return observations{certificates: map[string]*certificate{}, records: map[string][]recordSet{}, vetted: map[wish]bool{}}
}

// look reads the domain and its mappings, unless the turn already has.
func (t *turn) look(ctx context.Context) error {
	if t.seen.looked {
		return nil
	}
	site, err := t.gateway.site(ctx, t.name)
	var mappings map[string]mapping
	if site != nil {
		mappings, err = t.gateway.mappings(ctx, site)
	}
	if err == nil {
		t.seen.looked, t.seen.site, t.seen.mappings = true, site, mappings
	}
	return err
}

// shows reads the domain back, and tests it.
func (t *turn) shows(ctx context.Context, test func() bool) func() (bool, error) {
	return func() (bool, error) {
		t.seen.looked = false
		err := t.look(ctx)
		return err == nil && test(), err
	}
}

// records returns the record sets that decide where the domain's name leads in a zone.
func (t *turn) records(ctx context.Context, zone string) ([]recordSet, error) {
	if sets, ok := t.seen.records[zone]; ok {
		return sets, nil
	}
	sets, err := t.dns.records(ctx, zone, t.name)
	if err == nil {
		t.seen.records[zone] = sets
	}
	return sets, err
}

func (t *turn) parameterName() string {
	return t.parameters.Name("domain/" + contract.KeyName(t.name) + "/target")
}

// parameterIs reads the parameter. An empty value stands for none.
func (t *turn) parameterIs(ctx context.Context, value string) (bool, error) {
	values, err := t.parameters.Get(ctx, []string{t.parameterName()})
	return values[t.parameterName()] == value, err
}

// drift says what an attachment lacks in AWS, or returns "".
func (t *turn) drift(ctx context.Context, a *attachment) (string, error) {
	if err := t.look(ctx); err != nil {
		return "", err
	}
	site := t.seen.site
	switch {
	case site == nil:
		return "the custom domain is gone", nil
	case t.seen.mappings[a.Path].route != a.Route:
		return fmt.Sprintf("the mapping to stage %s of %s is gone", a.Channel, a.Target), nil
	}
	for _, at := range t.aliasesOf(a) {
		// A domain that became dual-stack after the attach has lost nothing.
		if at.kind == ipv6 && t.claimed(at) == nil {
			continue
		}
		found, err := t.readAlias(ctx, at)
		if err != nil && contract.TypeOf(err) != contract.NotFound {
			return "", err
		}
		if found.target() != site.target {
			return fmt.Sprintf("the alias record of type %s in zone %s is gone", at.kind, at.zone), nil
		}
	}
	if ok, err := t.parameterIs(ctx, site.target); ok || err != nil {
		return "", err
	}
	return "parameter " + t.parameterName() + " does not hold the domain's target", nil
}
