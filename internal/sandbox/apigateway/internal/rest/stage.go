package rest

import (
	"cmp"
	"strconv"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

// cacheDelay stands for the minutes that AWS takes to make a cache.
const cacheDelay = 2 * time.Second

// lagVariable names the stage variable that says for how many seconds after a
// move the stage still serves its earlier deployment, as on AWS it may for a
// minute or two.
const lagVariable = "sandboxLagSeconds"

type stage struct {
	stageSettings
	CacheStatus     string `json:"cacheClusterStatus"`
	WebACL          string `json:"webAclArn,omitempty"`
	CreatedDate     int64  `json:"createdDate"`
	LastUpdatedDate int64  `json:"lastUpdatedDate"`

	// moved is when DeploymentID became newest, in place of earlier.
	newest, earlier string
	moved           time.Time

	cacheReady time.Time
	// cache is nil while the stage has none.
	cache map[string]cached
}

// stageSettings are the part of a stage that callers set.
type stageSettings struct {
	Name                 string                    `json:"stageName"`
	DeploymentID         string                    `json:"deploymentId"`
	Description          string                    `json:"description,omitempty"`
	Variables            map[string]string         `json:"variables,omitempty"`
	CacheEnabled         bool                      `json:"cacheClusterEnabled"`
	CacheSize            string                    `json:"cacheClusterSize,omitempty"`
	ClientCertificateID  string                    `json:"clientCertificateId,omitempty"`
	DocumentationVersion string                    `json:"documentationVersion,omitempty"`
	Tracing              bool                      `json:"tracingEnabled"`
	AccessLog            wire.AccessLog            `json:"accessLogSettings,omitzero"`
	MethodSettings       map[string]*methodSetting `json:"methodSettings"`
	Canary               *canary                   `json:"canarySettings,omitempty"`
	Tags                 wire.Tags                 `json:"tags,omitempty"`
}

type canary struct {
	DeploymentID  string            `json:"deploymentId"`
	Percent       float64           `json:"percentTraffic"`
	Overrides     map[string]string `json:"stageVariableOverrides,omitempty"`
	UseStageCache bool              `json:"useStageCache"`
}

func (c *canary) check() error {
	return cmp.Or(
		wire.Require(c.Percent >= 0 && c.Percent <= 100, "Invalid percent traffic: must be between 0.0 and 100.0"),
		wire.CheckVariables(c.Overrides),
	)
}

func (a *api) checkStage(s *stageSettings) error {
	const missing = "Deployment id does not exist"
	err := cmp.Or(
		wire.Require(a.deployments[s.DeploymentID] != nil, missing),
		wire.CheckDescription(s.Description),
		wire.CheckVariables(s.Variables),
		wire.OneOf("cacheClusterSize", cmp.Or(s.CacheSize, "0.5"), "0.5", "1.6", "6.1", "13.5", "28.4", "58.2", "118", "237"),
	)
	if err != nil || s.Canary == nil {
		return err
	}
	s.Canary.DeploymentID = cmp.Or(s.Canary.DeploymentID, s.DeploymentID)
	return cmp.Or(wire.Require(a.deployments[s.Canary.DeploymentID] != nil, missing), s.Canary.check())
}

func (a *api) checkNewStage(name string) error {
	return cmp.Or(wire.CheckStageName(name), wire.CheckRoomForStage(a.stages, name))
}

func (a *api) addStage(s stageSettings, now time.Time) *stage {
	s.MethodSettings = map[string]*methodSetting{}
	st := &stage{stageSettings: s, CreatedDate: now.Unix()}
	a.stages[s.Name] = st
	st.changed(now)
	return st
}

// changed makes or drops the cache to suit the settings. Moving the stage
// leaves what is cached.
func (st *stage) changed(now time.Time) {
	st.LastUpdatedDate = now.Unix()
	if st.newest != st.DeploymentID {
		st.earlier, st.newest, st.moved = st.newest, st.DeploymentID, now
	}
	if !st.CacheEnabled {
		st.cache = nil
	} else if st.cache == nil {
		st.cache, st.cacheReady = map[string]cached{}, now.Add(cacheDelay)
		st.CacheSize = cmp.Or(st.CacheSize, "0.5")
	}
	st.settle(now)
}

// serving returns the deployment that answers the requests which no canary takes.
func (a *api) serving(st *stage, now time.Time) string {
	seconds, _ := strconv.Atoi(st.Variables[lagVariable])
	if now.Sub(st.moved) < time.Duration(seconds)*time.Second && a.deployments[st.earlier] != nil {
		return st.earlier
	}
	return st.DeploymentID
}

func (st *stage) settle(now time.Time) {
	switch {
	case st.cache == nil:
		st.CacheStatus = "NOT_AVAILABLE"
	case now.Before(st.cacheReady):
		st.CacheStatus = "CREATE_IN_PROGRESS"
	default:
		st.CacheStatus = "AVAILABLE"
	}
}

func (a *api) stage(r *wire.Request) (*stage, error) {
	st, err := wire.Lookup(a.stages, r.Vars["stage"], wire.ErrNoStage)
	if err == nil {
		st.settle(r.Now)
	}
	return st, err
}

func (a *api) createStage(r *wire.Request) (any, error) {
	var in stageSettings
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	if err := cmp.Or(a.checkIdle(r.Now), a.checkNewStage(in.Name), a.checkStage(&in)); err != nil {
		return nil, err
	}
	return a.addStage(in, r.Now), nil
}

func (a *api) listStages(r *wire.Request) (any, error) {
	list := wire.ListV1[*stage]{Items: []*stage{}}
	only := r.Query.Get("deploymentId")
	// The order is undocumented, and the map's changes from call to call.
	for _, st := range a.stages {
		if only == "" || only == st.DeploymentID {
			st.settle(r.Now)
			list.Items = append(list.Items, st)
		}
	}
	return list, nil
}

func (s *Store) deleteStage(a *api, st *stage, _ *wire.Request) (any, error) {
	if err := s.mappings.CheckUnmapped(a.id, st.Name); err != nil {
		return nil, err
	}
	delete(a.stages, st.Name)
	return nil, nil
}

func (st *stage) flushCache(_ *wire.Request) (any, error) {
	clear(st.cache)
	return nil, wire.Require(st.cache != nil, "Stage %s has no cache cluster to flush", st.Name)
}

// flushAuthorizers has nothing to drop, as the sandbox runs no authorizer.
func (*stage) flushAuthorizers(*wire.Request) (any, error) { return nil, nil }
