package domain

import (
	"context"
	"fmt"

	"imprint/shared/contract"
)

// observer reads a domain from AWS for one turn. It reads each thing once, and
// again only after the turn has written it.
type observer struct {
	*Service
	name string
	// looked says that site and mappings have been read.
	looked bool
	// site is nil if the domain does not exist.
	site     *site
	mappings map[string]mapping

	certificates map[string]*certificate
	zones        map[string][]recordSet
	// vetted holds the wishes whose stage and zone were found.
	vetted map[wish]bool
}

func newObserver(s *Service, name string) *observer {
	return &observer{
		Service: s, name: name,
		certificates: map[string]*certificate{}, zones: map[string][]recordSet{}, vetted: map[wish]bool{},
	}
}

// look reads the domain and its mappings, unless it already has.
func (o *observer) look(ctx context.Context) error {
	if o.looked {
		return nil
	}
	site, err := o.gateway.site(ctx, o.name)
	var mappings map[string]mapping
	if site != nil {
		mappings, err = o.gateway.mappings(ctx, site)
	}
	if err == nil {
		o.looked, o.site, o.mappings = true, site, mappings
	}
	return err
}

// shows reads the domain back, and tests it.
func (o *observer) shows(ctx context.Context, test func() bool) func() (bool, error) {
	return func() (bool, error) {
		o.looked = false
		err := o.look(ctx)
		return err == nil && test(), err
	}
}

// records returns the record sets that decide where the domain's name leads in a zone.
func (o *observer) records(ctx context.Context, zone string) ([]recordSet, error) {
	if sets, ok := o.zones[zone]; ok {
		return sets, nil
	}
	sets, err := o.dns.records(ctx, zone, o.name)
	if err == nil {
		o.zones[zone] = sets
	}
	return sets, err
}

func (o *observer) parameterName() string {
	return o.parameters.Name("domain/" + contract.KeyName(o.name) + "/target")
}

// parameterIs reads the parameter. An empty value stands for none.
func (o *observer) parameterIs(ctx context.Context, value string) (bool, error) {
	values, err := o.parameters.Get(ctx, []string{o.parameterName()})
	return values[o.parameterName()] == value, err
}

// drift says what an attachment lacks in AWS, or returns "".
func (t *turn) drift(ctx context.Context, a *attachment) (string, error) {
	if err := t.seen.look(ctx); err != nil {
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
		found, err := t.seen.readAlias(ctx, at)
		if err != nil && contract.TypeOf(err) != contract.NotFound {
			return "", err
		}
		if found.target() != site.target {
			return fmt.Sprintf("the alias record of type %s in zone %s is gone", at.kind, at.zone), nil
		}
	}
	if ok, err := t.seen.parameterIs(ctx, site.target); ok || err != nil {
		return "", err
	}
	return "parameter " + t.seen.parameterName() + " does not hold the domain's target", nil
}
