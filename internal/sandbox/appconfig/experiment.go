package appconfig

import (
	"cmp"
	"slices"
)

// experiment is a definition and whether it runs. Its treatments are not kept:
// only AWS's agent could serve them.
type experiment struct {
	identity
	ApplicationID          string `json:"ApplicationId"`
	ConfigurationProfileID string `json:"ConfigurationProfileId"`
	EnvironmentID          string `json:"EnvironmentId"`
	Name, FlagKey, Status  string
	runs                   int
}

func (e *experiment) name() string { return e.Name }

func (s *Service) createExperiment(r *request) (any, error) {
	var in struct{ Name, FlagKey, EnvironmentIdentifier, ConfigurationProfileIdentifier string }
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	env, p, err := r.app.pair(in.EnvironmentIdentifier, in.ConfigurationProfileIdentifier)
	if err != nil {
		return nil, err
	}
	e := &experiment{
		identity: s.newIdentity(), ApplicationID: r.app.ID, ConfigurationProfileID: p.ID, EnvironmentID: env.ID,
		Name: in.Name, FlagKey: in.FlagKey, Status: "IDLE",
	}
	s.experiments = append(s.experiments, e)
	return e, nil
}

// runExperiment returns the handler that starts a run, or the one that stops it.
func runExperiment(start bool) func(*Service, *request) (any, error) {
	return func(s *Service, r *request) (any, error) {
		e := s.experiments.named(r.path["experiment"])
		if e == nil {
			return nil, notFound("Experiment definition %s could not be found.", r.path["experiment"])
		}
		if start == (e.Status == "ACTIVE") {
			return nil, badRequest("Experiment definition %s is %s.", e.ID, e.Status)
		}
		run := struct {
			Run    int
			Status string
		}{e.runs, "DONE"}
		if e.Status = "IDLE"; start {
			e.runs++
			e.Status, run.Run, run.Status = "ACTIVE", e.runs, "RUNNING"
		}
		return run, nil
	}
}

// listExperiments filters by ids, and not by names.
func (s *Service) listExperiments(r *request) (any, error) {
	fits := func(filter, value string) bool { return cmp.Or(r.URL.Query().Get(filter), value) == value }
	return page(r, slices.DeleteFunc(slices.Clone(s.experiments), func(e *experiment) bool {
		return !fits("application_identifier", e.ApplicationID) || !fits("environment_identifier", e.EnvironmentID) ||
			!fits("configuration_profile_identifier", e.ConfigurationProfileID) || !fits("status", e.Status)
	}))
}
