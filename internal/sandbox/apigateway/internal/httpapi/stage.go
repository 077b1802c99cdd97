package httpapi

import (
	"cmp"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

type stage struct {
	stageSettings
	CreatedDate     time.Time `json:"createdDate"`
	LastUpdatedDate time.Time `json:"lastUpdatedDate"`
	LastDeployment  string    `json:"lastDeploymentStatusMessage,omitempty"`
	Managed         bool      `json:"apiGatewayManaged,omitempty"`

	api *api
}

// stageSettings are the part of a stage that callers set.
type stageSettings struct {
	Name          string                   `json:"stageName"`
	DeploymentID  string                   `json:"deploymentId,omitempty"`
	Description   string                   `json:"description,omitempty"`
	AutoDeploy    bool                     `json:"autoDeploy"`
	Variables     map[string]string        `json:"stageVariables,omitempty"`
	AccessLog     wire.AccessLog           `json:"accessLogSettings,omitzero"`
	DefaultRoute  routeSettings            `json:"defaultRouteSettings"`
	RouteSettings map[string]routeSettings `json:"routeSettings,omitempty"`
	Tags          wire.Tags                `json:"tags,omitempty"`
}

type routeSettings struct {
	DetailedMetrics bool     `json:"detailedMetricsEnabled"`
	BurstLimit      *int     `json:"throttlingBurstLimit,omitempty"`
	RateLimit       *float64 `json:"throttlingRateLimit,omitempty"`
}

func (a *api) errAutoDeploy() error {
	return wire.BadRequest("Deployment ID cannot be set on this stage %s:%s because AutoDeploy is enabled.", sim.Account, a.id)
}

// readStage reads a request's fields over s. Variables merge, and an empty
// value deletes one.
func (a *api) readStage(s *stageSettings, r *wire.Request) error {
	var sent struct{ DeploymentID string }
	current := s.DeploymentID
	if err := cmp.Or(r.Decode(s), r.Decode(&sent)); err != nil {
		return err
	}
	s.DeploymentID = cmp.Or(sent.DeploymentID, current)
	dropEmpty(s.Variables)
	switch d := a.deployments[sent.DeploymentID]; {
	case sent.DeploymentID == "":
	case s.AutoDeploy:
		return a.errAutoDeploy()
	case d == nil:
		return wire.BadRequest("Deployment id does not exist")
	case d.Status != deployed:
		return wire.BadRequest("Deployment %s is %s and cannot be used by a stage", d.ID, d.Status)
	}
	return cmp.Or(wire.CheckDescription(s.Description), wire.CheckVariables(s.Variables))
}

func (a *api) addStage(s stageSettings, now time.Time) *stage {
	st := &stage{stageSettings: s, CreatedDate: stamp(now), LastUpdatedDate: stamp(now), api: a}
	a.stages[s.Name] = st
	if st.AutoDeploy {
		st.deployItself(now)
	}
	return st
}

func (a *api) createStage(r *wire.Request) (any, error) {
	var in stageSettings
	err := a.readStage(&in, r)
	if err == nil && in.Name != defaultName {
		err = wire.CheckStageName(in.Name)
	}
	if err := cmp.Or(err, wire.CheckRoomForStage(a.stages, in.Name)); err != nil {
		return nil, err
	}
	return a.addStage(in, r.Now), nil
}

func (s *Store) stage(r *wire.Request) (*stage, error) {
	a, err := s.api(r)
	if err != nil {
		return nil, err
	}
	return wire.Lookup(a.stages, r.Vars["stage"], wire.ErrNoStage)
}

func (a *api) listStages(r *wire.Request) (any, error) { return wire.Page(r, a.stages) }

func (st *stage) update(r *wire.Request) (any, error) {
	if st.Managed {
		return nil, wire.BadRequest("The stage %s is managed by API Gateway and cannot be modified", st.Name)
	}
	wasAutomatic := st.AutoDeploy
	_, err := wire.Edit(&st.stageSettings, func(next *stageSettings) error {
		err := st.api.readStage(next, r)
		next.Name = st.Name
		return err
	})
	if err != nil {
		return nil, err
	}
	st.LastUpdatedDate = stamp(r.Now)
	if st.AutoDeploy && !wasAutomatic {
		st.deployItself(r.Now)
	}
	return st, nil
}

func (s *Store) deleteStage(st *stage, _ *wire.Request) (any, error) {
	err := s.mappings.CheckUnmapped(st.api.id, st.Name)
	if err == nil {
		delete(st.api.stages, st.Name)
	}
	return nil, err
}

func (st *stage) deleteAccessLog(*wire.Request) (any, error) {
	st.AccessLog = wire.AccessLog{}
	return nil, nil
}

func (st *stage) deleteRouteSettings(r *wire.Request) (any, error) {
	_, err := wire.Lookup(st.RouteSettings, r.Vars["key"], wire.NotFound("Unable to find route settings for %s", r.Vars["key"]))
	delete(st.RouteSettings, r.Vars["key"])
	return nil, err
}
