package appconfig

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"imprint/internal/sandbox/sim"
)

const (
	deploying   = "DEPLOYING"
	baking      = "BAKING"
	complete    = "COMPLETE"
	rollingBack = "ROLLING_BACK"
	rolledBack  = "ROLLED_BACK"
	reverted    = "REVERTED"

	revertWindow = 72 * time.Hour
)

// deploymentSummary is all that ListDeployments tells.
type deploymentSummary struct {
	pace
	DeploymentNumber       int
	ConfigurationProfileID string `json:"ConfigurationProfileId"`
	ConfigurationName      string
	ConfigurationVersion   string
	VersionLabel           string `json:",omitempty"`
	State                  string
	PercentageComplete     float64
	StartedAt              time.Time
	CompletedAt            time.Time `json:",omitzero"`
}

func (d *deploymentSummary) rank() int { return -d.DeploymentNumber }

type deployment struct {
	deploymentSummary
	ApplicationID            string `json:"ApplicationId"`
	EnvironmentID            string `json:"EnvironmentId"`
	DeploymentStrategyID     string `json:"DeploymentStrategyId"`
	ConfigurationLocationURI string `json:"ConfigurationLocationUri"`
	Description              string `json:",omitempty"`
	KmsKeyIdentifier         string `json:",omitempty"`
	// EventLog is newest first.
	EventLog []event
	// version is what clients get, even after the hosted version is deleted.
	version *version
}

// startInput lacks LatestDeploymentNumber, which AWS accepts and ignores.
type startInput struct {
	DeploymentStrategyID, ConfigurationProfileID, ConfigurationVersion string
	Description, KmsKeyIdentifier                                      string
}

var strategyID = regexp.MustCompile(`(^[a-z0-9]{4,7}$|^AppConfig\.[A-Za-z0-9]{9,40}$)`)

func (in *startInput) validate() error {
	return cmp.Or(
		require(strategyID.MatchString(in.DeploymentStrategyID), "deploymentStrategyId", in.DeploymentStrategyID, "satisfy regular expression pattern: %s", strategyID),
		checkLength("configurationVersion", in.ConfigurationVersion, 1, 1024),
		checkLength("description", in.Description, 0, 1024))
}

func (s *Service) startDeployment(r *request) (any, error) {
	var in startInput
	if err := cmp.Or(r.decode(&in), in.validate()); err != nil {
		return nil, err
	}
	p, noProfile := r.app.profile(in.ConfigurationProfileID)
	st, noStrategy := s.strategy(in.DeploymentStrategyID)
	if err := cmp.Or(noProfile, noStrategy); err != nil {
		return nil, err
	}
	if other := r.env.running(); other != nil {
		return nil, conflict("Environment %s currently has a state of %s. The current deployment must finish before a new deployment can be started.",
			r.env.ID, strings.Replace(other.State, baking, deploying, 1))
	}
	v, err := p.deployable(in.ConfigurationVersion)
	if err != nil {
		return nil, err
	}
	d := &deployment{
		deploymentSummary: deploymentSummary{
			pace: st.pace, DeploymentNumber: len(r.env.deployments) + 1, StartedAt: r.now.UTC(),
			ConfigurationProfileID: p.ID, ConfigurationName: p.Name, ConfigurationVersion: in.ConfigurationVersion, VersionLabel: v.VersionLabel,
		},
		ApplicationID: r.app.ID, EnvironmentID: r.env.ID, DeploymentStrategyID: st.ID,
		ConfigurationLocationURI: p.LocationURI, Description: in.Description, KmsKeyIdentifier: in.KmsKeyIdentifier, version: v,
	}
	if err := s.register(r, r.env.arn()+"/deployment/"+strconv.Itoa(d.DeploymentNumber)); err != nil {
		return nil, err
	}
	r.env.deployments = append(r.env.deployments, d)
	s.begin(r.env, d)
	started := *d
	s.follow(r.env, r.now)
	return started, nil
}

func (r *request) deployment() (*deployment, error) {
	n, _ := strconv.Atoi(r.path["deployment"])
	if n < 1 || n > len(r.env.deployments) {
		return nil, notFound("Deployment with Application Id %s, Environment Id %s, and Deployment Number %s could not be found for account %s.",
			r.app.ID, r.env.ID, r.path["deployment"], sim.Account)
	}
	return r.env.deployments[n-1], nil
}

func (s *Service) listDeployments(r *request) (any, error) {
	items := make([]*deploymentSummary, 0, len(r.env.deployments))
	for _, d := range slices.Backward(r.env.deployments) {
		items = append(items, &d.deploymentSummary)
	}
	return page(r, items)
}

func (s *Service) stopDeployment(r *request) (any, error) {
	d, err := r.deployment()
	if err != nil {
		return nil, err
	}
	revert := strings.EqualFold(r.Header.Get("Allow-Revert"), "true")
	switch {
	case d.State == deploying || d.State == baking:
		d.enter(rolledBack, 0, event{"ROLLBACK_COMPLETED", "USER", "Deployment rolled back by user request", r.now})
	case d.State == complete && revert && d.DeploymentNumber == len(r.env.deployments) && r.now.Sub(d.CompletedAt) <= revertWindow:
		d.enter(reverted, 0, event{"REVERT_COMPLETED", "USER", "Deployment reverted by user request", r.now})
	default:
		return nil, badRequest("Deployment %d for App %s and Environment %s cannot be stopped, it has a status of %s.", d.DeploymentNumber, r.app.ID, r.env.ID, d.State)
	}
	return d, nil
}
