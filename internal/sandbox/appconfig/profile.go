package appconfig

import (
	"cmp"
	"slices"
)

const (
	flagsType    = "AWS.AppConfig.FeatureFlags"
	freeformType = "AWS.Freeform"
)

type profile struct {
	identity
	ApplicationID string `json:"ApplicationId"`
	profileStore
	profileSettings
	// versions is in rising order of number.
	versions []*version
}

// profileStore is the part of a profile that no update can change.
type profileStore struct {
	LocationURI string `json:"LocationUri"`
	Type        string `json:",omitempty"`
}

type profileSettings struct {
	naming
	RetrievalRoleArn string      `json:",omitempty"`
	KmsKeyIdentifier string      `json:",omitempty"`
	Validators       []validator `json:",omitempty"`
}

func (p *profile) arn() string {
	return arn("application/%s/configurationprofile/%s", p.ApplicationID, p.ID)
}

func (p *profile) hosted() bool { return p.LocationURI == "hosted" }

func (p *profile) validate() error {
	err := cmp.Or(p.check(128), checkLength("locationUri", p.LocationURI, 1, 2048),
		checkEnum("type", cmp.Or(p.Type, freeformType), flagsType, freeformType),
		require(len(p.Validators) <= 2, "validators", len(p.Validators), "have length less than or equal to 2"))
	for _, v := range p.Validators {
		err = cmp.Or(err, v.check(p.Type))
	}
	if err == nil && p.Type == flagsType && !p.hosted() {
		return badRequest("Feature flags must be kept in the hosted configuration store.")
	}
	return err
}

func (s *Service) createProfile(r *request) (any, error) {
	p := &profile{identity: s.newIdentity(), ApplicationID: r.app.ID}
	if err := cmp.Or(r.decode(&p.profileStore, &p.profileSettings), p.validate(), checkQuota(len(r.app.profiles), 100, "configuration profiles")); err != nil {
		return nil, err
	}
	if err := s.register(r, p.arn()); err != nil {
		return nil, err
	}
	r.app.profiles = append(r.app.profiles, p)
	return p, nil
}

func (s *Service) updateProfile(r *request) (any, error) {
	next := *r.profile
	next.Validators = slices.Clone(next.Validators)
	if err := cmp.Or(r.decode(&next.profileSettings), next.validate()); err != nil {
		return nil, err
	}
	*r.profile = next
	return r.profile, nil
}

func (s *Service) deleteProfile(r *request) (any, error) {
	if len(r.profile.versions) > 0 {
		return nil, badRequest("Cannot delete configuration profile %s because there are still hosted configuration versions existing under it.", r.profile.ID)
	}
	r.app.profiles.remove(r.profile.ID)
	s.unregister(r.profile.arn())
	return nil, nil
}

type profileSummary struct {
	identity
	profileStore
	ApplicationID  string `json:"ApplicationId"`
	Name           string
	ValidatorTypes []string `json:",omitempty"`
}

func (s *Service) listProfiles(r *request) (any, error) {
	var items []profileSummary
	for _, p := range r.app.profiles {
		if want := r.URL.Query().Get("type"); want != "" && want != cmp.Or(p.Type, freeformType) {
			continue
		}
		item := profileSummary{identity: p.identity, profileStore: p.profileStore, ApplicationID: p.ApplicationID, Name: p.Name}
		for _, v := range p.Validators {
			item.ValidatorTypes = append(item.ValidatorTypes, v.Type)
		}
		items = append(items, item)
	}
	return page(r, items)
}
