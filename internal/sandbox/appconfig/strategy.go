package appconfig

import (
	"cmp"
	"strings"

	"imprint/internal/sandbox/sim"
)

type strategy struct {
	identity
	naming
	pace
	ReplicateTo string
}

// pace is how fast a deployment goes.
type pace struct {
	DeploymentDurationInMinutes int
	FinalBakeTimeInMinutes      int
	GrowthFactor                float64
	GrowthType                  string
}

// steps lists the shares of the traffic that a rollout goes through.
func (p pace) steps() []float64 {
	var steps []float64
	for share := p.GrowthFactor; share < 100; {
		steps = append(steps, share)
		if p.GrowthType == "EXPONENTIAL" {
			share *= 2
		} else {
			share += p.GrowthFactor
		}
	}
	return append(steps, 100)
}

const predefinedStrategies = 4

func (s *Service) addPredefinedStrategies() {
	add := func(name string, p pace) {
		id := s.newIdentity()
		id.ID = "AppConfig." + name
		st := &strategy{identity: id, naming: naming{Name: id.ID}, pace: p, ReplicateTo: "NONE"}
		s.strategies, s.tagStore[st.arn()] = append(s.strategies, st), map[string]string{}
	}
	add("AllAtOnce", pace{0, 10, 100, "LINEAR"})
	add("Linear50PercentEvery30Seconds", pace{1, 1, 50, "LINEAR"})
	add("Canary10Percent20Minutes", pace{20, 10, 10, "EXPONENTIAL"})
	add("Linear20PercentEvery6Minutes", pace{30, 30, 20, "LINEAR"})
}

func (st *strategy) arn() string { return arn("deploymentstrategy/%s", st.ID) }

func (st *strategy) validate() error {
	return cmp.Or(st.check(64),
		checkRange("deploymentDurationInMinutes", st.DeploymentDurationInMinutes, 0, 1440),
		checkRange("finalBakeTimeInMinutes", st.FinalBakeTimeInMinutes, 0, 1440),
		checkRange("growthFactor", st.GrowthFactor, 1, 100),
		checkEnum("growthType", st.GrowthType, "LINEAR", "EXPONENTIAL"),
		checkEnum("replicateTo", st.ReplicateTo, "NONE", "SSM_DOCUMENT"))
}

func (s *Service) strategy(id string) (*strategy, error) {
	if st := s.strategies.get(id); st != nil {
		return st, nil
	}
	return nil, notFound("DeploymentStrategy with Id %s could not be found for account %s.", id, sim.Account)
}

func (s *Service) customStrategy(id string) (*strategy, error) {
	if strings.HasPrefix(id, "AppConfig.") {
		return nil, badRequest("Cannot change the predefined Deployment Strategy %s.", id)
	}
	return s.strategy(id)
}

func (s *Service) createStrategy(r *request) (any, error) {
	st := &strategy{pace: pace{GrowthType: "LINEAR"}, ReplicateTo: "NONE"}
	if err := cmp.Or(r.decode(st), st.validate(), checkQuota(len(s.strategies)-predefinedStrategies, 20, "deployment strategies")); err != nil {
		return nil, err
	}
	st.identity = s.newIdentity()
	if err := s.register(r, st.arn()); err != nil {
		return nil, err
	}
	s.strategies = append(s.strategies, st)
	return st, nil
}

func (s *Service) updateStrategy(r *request) (any, error) {
	st, err := s.customStrategy(r.path["strategy"])
	if err != nil {
		return nil, err
	}
	next := *st
	if err := cmp.Or(r.decode(&next.naming, &next.pace), next.validate()); err != nil {
		return nil, err
	}
	st.Description, st.pace = next.Description, next.pace
	return st, nil
}

func (s *Service) deleteStrategy(r *request) (any, error) {
	st, err := s.customStrategy(r.path["strategy"])
	if err == nil {
		s.strategies.remove(st.ID)
		s.unregister(st.arn())
	}
	return nil, err
}
