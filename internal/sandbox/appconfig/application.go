package appconfig

import (
	"cmp"

	"imprint/internal/sandbox/sim"
)

// naming is the text that a user gives a resource. An update decodes its
// request over a copy, so that absent members keep their values.
type naming struct {
	Name        string
	Description string `json:",omitempty"`
}

func (n naming) name() string { return n.Name }

func (n naming) check(longestName int) error {
	return cmp.Or(checkLength("name", n.Name, 1, longestName), checkLength("description", n.Description, 0, 1024))
}

type application struct {
	identity
	naming
	profiles     collection[*profile]
	environments collection[*environment]
}

func (a *application) arn() string { return arn("application/%s", a.ID) }

func (a *application) profile(id string) (*profile, error) {
	if p := a.profiles.get(id); p != nil {
		return p, nil
	}
	return nil, notFound("Configuration Profile with Application Id %s and Configuration Profile Id %s could not be found for account %s.", a.ID, id, sim.Account)
}

func (s *Service) createApplication(r *request) (any, error) {
	a := &application{identity: s.newIdentity()}
	if err := cmp.Or(r.decode(&a.naming), a.check(64), checkQuota(len(s.apps), 100, "applications")); err != nil {
		return nil, err
	}
	if err := s.register(r, a.arn()); err != nil {
		return nil, err
	}
	s.apps = append(s.apps, a)
	return a, nil
}

func (s *Service) updateApplication(r *request) (any, error) {
	next := *r.app
	if err := cmp.Or(r.decode(&next.naming), next.check(64)); err != nil {
		return nil, err
	}
	*r.app = next
	return r.app, nil
}

func (s *Service) deleteApplication(r *request) (any, error) {
	const text = "Cannot delete application %s because there are still %s existing under it."
	if len(r.app.environments) > 0 {
		return nil, badRequest(text, r.app.ID, "environments")
	}
	if len(r.app.profiles) > 0 {
		return nil, badRequest(text, r.app.ID, "configuration profiles")
	}
	s.apps.remove(r.app.ID)
	s.unregister(r.app.arn())
	return nil, nil
}
