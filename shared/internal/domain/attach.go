package domain

import (
	"context"
	"slices"

	"imprint/shared/contract"
)

// attach takes an attachment as far as it can go now. Each step does nothing
// if AWS already is as it should be.
func (t *turn) attach(ctx context.Context, a *attachment) error {
	reason, err := t.awaitCertificate(ctx, a)
	if err != nil {
		return err
	}
	if reason != "" {
		a.enter(contract.WaitingForCertificate, reason)
		return nil
	}
	a.enter(contract.Provisioning, "")
	if err := t.vet(ctx, a); err != nil {
		return err
	}
	if t.rotates(a) && t.delayed(a) {
		return nil
	}
	for _, step := range []func(context.Context, *attachment) error{t.putSite, t.putParameter, t.putMapping, t.putAliases} {
		if err := step(ctx, a); err != nil {
			return err
		}
		if t.seen.site == nil {
			return contract.Errorf(contract.Unavailable, "domain %s has just been deleted; it will be made again", t.name)
		}
	}
	if t.delayed(a) {
		return nil
	}
	if site := t.seen.site; site.status != available {
		return conflict("API Gateway holds domain %s in the status %s (%.300s): mend that, then attach again", t.name, site.status, site.statusMessage)
	}
	a.enter(contract.Attached, "")
	t.Outbox = append(t.Outbox, newEvent(contract.EventReleaseLive, t.describe(a), a.Target, a.Channel, nil))
	return nil
}

// delayed reports whether API Gateway is still setting the domain up, and then
// gives that as the attachment's reason.
func (t *turn) delayed(a *attachment) bool {
	site := t.seen.site
	if !site.updating() {
		return false
	}
	a.Reason = "API Gateway is updating the domain"
	t.brief = t.brief || site.endpoint == regional
	return true
}

// outranked reports whether a newer request, for any base path, has chosen the
// certificate. All paths share one.
func (t *turn) outranked(a *attachment) bool {
	return t.seen.site != nil && a.At.Before(t.CertifiedAt)
}

func (t *turn) rotates(a *attachment) bool {
	return t.seen.site != nil && t.seen.site.certificate != a.Certificate && !t.outranked(a)
}

func (t *turn) certify(a *attachment) {
	if a.At.After(t.CertifiedAt) {
		t.CertifiedAt = a.At
	}
}

func (t *turn) putSite(ctx context.Context, a *attachment) error {
	if site := t.seen.site; site == nil || t.rotates(a) {
		err := t.write(ctx, func(ctx context.Context) error {
			if site == nil {
				return t.gateway.createSite(ctx, t.name, a.Endpoint, a.Certificate)
			}
			return t.gateway.rotate(ctx, site, a.Certificate)
		}, t.seen.shows(ctx, func() bool { return t.seen.site != nil && t.seen.site.certificate == a.Certificate }))
		if err != nil {
			return err
		}
	}
	t.certify(a)
	return nil
}

func (t *turn) putParameter(ctx context.Context, _ *attachment) error {
	return t.setParameter(ctx, t.seen.site.target)
}

// setParameter deletes the parameter if value is empty.
func (t *turn) setParameter(ctx context.Context, value string) error {
	holds := func() (bool, error) { return t.seen.parameterIs(ctx, value) }
	if ok, err := holds(); ok || err != nil {
		return err
	}
	return t.write(ctx, func(ctx context.Context) error {
		if value == "" {
			return t.parameters.Delete(ctx, []string{t.seen.parameterName()})
		}
		return t.parameters.Put(ctx, t.seen.parameterName(), value)
	}, holds)
}

func (t *turn) putMapping(ctx context.Context, a *attachment) error {
	// The domain may have been read again since it was vetted.
	if err := t.vetSite(a); err != nil {
		return err
	}
	site := t.seen.site
	old, mapped := t.seen.mappings[a.Path]
	if old.route == a.Route {
		a.Made = slices.DeleteFunc(a.Made, func(r route) bool { return r != a.Route })
		return nil
	}
	return claim(a.Made, a.Route, func(made []route) { a.Made = made }, func() error {
		return t.write(ctx, func(ctx context.Context) error {
			if mapped {
				return t.gateway.moveMapping(ctx, site, old, a.Route)
			}
			return t.gateway.createMapping(ctx, site, a.Path, a.Route)
		}, t.seen.shows(ctx, func() bool { return t.seen.mappings[a.Path].route == a.Route }))
	})
}
