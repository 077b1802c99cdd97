package appconfig

import (
	"cmp"
	"slices"
)

// An environment's states as they are on the wire, which is not how the SDKs'
// enum spells them.
var environmentStates = map[string]string{
	complete: "ReadyForDeployment", deploying: "Deploying", baking: "Deploying",
	rollingBack: "RollingBack", rolledBack: "RolledBack", reverted: "Reverted",
}

type environment struct {
	identity
	ApplicationID string `json:"ApplicationId"`
	State         string
	environmentSettings
	// deployments[n-1] is deployment n.
	deployments []*deployment
}

type environmentSettings struct {
	naming
	Monitors []monitor `json:",omitempty"`
}

type monitor struct {
	AlarmArn     string
	AlarmRoleArn string `json:",omitempty"`
}

func (e *environment) arn() string {
	return arn("application/%s/environment/%s", e.ApplicationID, e.ID)
}

func (e *environment) validate() error {
	err := cmp.Or(e.check(64), require(len(e.Monitors) <= 5, "monitors", len(e.Monitors), "have length less than or equal to 5"))
	for _, m := range e.Monitors {
		err = cmp.Or(err, checkLength("monitors.member.alarmArn", m.AlarmArn, 1, 2048))
	}
	return err
}

// running returns the deployment that occupies the environment, or nil.
func (e *environment) running() *deployment {
	if n := len(e.deployments); n > 0 && slices.Contains([]string{deploying, baking, rollingBack}, e.deployments[n-1].State) {
		return e.deployments[n-1]
	}
	return nil
}

func (s *Service) createEnvironment(r *request) (any, error) {
	e := &environment{identity: s.newIdentity(), ApplicationID: r.app.ID, State: environmentStates[complete]}
	if err := cmp.Or(r.decode(&e.environmentSettings), e.validate(), checkQuota(len(r.app.environments), 20, "environments")); err != nil {
		return nil, err
	}
	if err := s.register(r, e.arn()); err != nil {
		return nil, err
	}
	r.app.environments = append(r.app.environments, e)
	return e, nil
}

func (s *Service) updateEnvironment(r *request) (any, error) {
	var given environmentSettings
	next := *r.env
	if err := r.decode(&next.naming, &given); err != nil {
		return nil, err
	}
	if given.Monitors != nil {
		next.Monitors = given.Monitors
	}
	if err := next.validate(); err != nil {
		return nil, err
	}
	*r.env = next
	return r.env, nil
}

func (s *Service) deleteEnvironment(r *request) (any, error) {
	if r.env.running() != nil {
		return nil, conflict("Cannot delete environment %s because a deployment is in progress.", r.env.ID)
	}
	r.app.environments.remove(r.env.ID)
	s.unregister(r.env.arn())
	return nil, nil
}
