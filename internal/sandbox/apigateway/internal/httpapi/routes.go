// Package httpapi simulates HTTP APIs: one editable definition for each API,
// deployments that snapshot it after a delay, and stages that serve them.
package httpapi

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"

	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

// Store holds every HTTP API. Its caller serialises access.
type Store struct {
	apis     map[string]*api
	mappings wire.Mappings
}

// New returns an empty store.
func New(mappings wire.Mappings) *Store {
	return &Store{apis: map[string]*api{}, mappings: mappings}
}

const (
	ok      = http.StatusOK
	created = http.StatusCreated
	gone    = http.StatusNoContent
)

// Routes lists the operations.
func (s *Store) Routes() []wire.Route {
	const (
		one = " /v2/apis/{api}"
		d   = one + "/deployments/{deployment}"
		st  = one + "/stages/{stage}"
	)
	route := wire.NewRoute
	return slices.Concat([]wire.Route{
		route("CreateApi", "POST /v2/apis", created, s.createAPI, wire.Tagging, wire.PassingRole),
		route("ImportApi", "PUT /v2/apis", created, s.importAPI, describeImport),
		route("GetApis", "GET /v2/apis", ok, s.listAPIs),
		route("GetApi", "GET"+one, ok, wire.On(s.api, (*api).get)),
		route("ReimportApi", "PUT"+one, created, wire.On(s.api, (*api).load), wire.ImportLimit, describeImport, describeTags),
		route("UpdateApi", "PATCH"+one, ok, wire.On(s.api, (*api).update)),
		route("DeleteApi", "DELETE"+one, gone, wire.On(s.api, s.deleteAPI)),
		route("DeleteCorsConfiguration", "DELETE"+one+"/cors", gone, wire.On(s.api, (*api).deleteCORS)),
		route("ExportApi", "GET"+one+"/exports/{type}", ok, wire.On(s.api, (*api).export)),

		route("CreateDeployment", "POST"+one+"/deployments", created, wire.On(s.api, (*api).createDeployment), wire.DeploymentLimit),
		route("GetDeployments", "GET"+one+"/deployments", ok, wire.On(s.api, (*api).listDeployments)),
		route("GetDeployment", "GET"+d, ok, wire.On(s.deployment, wire.Show)),
		route("UpdateDeployment", "PATCH"+d, ok, wire.On(s.deployment, (*deployment).update)),
		route("DeleteDeployment", "DELETE"+d, gone, wire.On(s.deployment, (*deployment).delete)),

		route("CreateStage", "POST"+one+"/stages", created, wire.On(s.api, (*api).createStage), wire.Tagging),
		route("GetStages", "GET"+one+"/stages", ok, wire.On(s.api, (*api).listStages)),
		route("GetStage", "GET"+st, ok, wire.On(s.stage, wire.Show)),
		route("UpdateStage", "PATCH"+st, ok, wire.On(s.stage, (*stage).update)),
		route("DeleteStage", "DELETE"+st, gone, wire.On(s.stage, s.deleteStage)),
		route("DeleteAccessLogSettings", "DELETE"+st+"/accesslogsettings", gone, wire.On(s.stage, (*stage).deleteAccessLog)),
		route("DeleteRouteSettings", "DELETE"+st+"/routesettings/{key}", gone, wire.On(s.stage, (*stage).deleteRouteSettings)),
	}, routes.calls(s), integrations.calls(s), authorizers.calls(s))
}

// HasStage reports whether an API exists, and whether it has the stage.
func (s *Store) HasStage(id, stage string) (isAPI, isStage bool) {
	if a := s.apis[id]; a != nil {
		return true, a.stages[stage] != nil
	}
	return false, false
}

// Tags finds the tags of an API or a stage.
func (s *Store) Tags(path []string) *wire.Tags {
	if len(path) < 2 || path[0] != "apis" || s.apis[path[1]] == nil {
		return nil
	}
	switch a := s.apis[path[1]]; {
	case len(path) == 2:
		return &a.tags
	case len(path) == 4 && path[2] == "stages" && a.stages[path[3]] != nil:
		return &a.stages[path[3]].Tags
	}
	return nil
}

// describeTags asks for both verbs of tagging when a reimport sets tags, since
// AWS does not say which it checks.
func describeTags(r *wire.Request, call *sim.Call) {
	if bytes.Contains(r.Body, []byte("x-amazon-apigateway-tag-value")) {
		tags := wire.ARN(r.Region, "/tags/"+url.QueryEscape(r.ARN()))
		wire.Need(call, "apigateway:POST", tags)
		wire.Need(call, "apigateway:PUT", tags)
	}
}
