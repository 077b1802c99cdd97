package rest

import (
	"slices"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

type api struct {
	id      string
	region  string
	created int64
	tags    wire.Tags
	// settles is when the last update ends.
	settles time.Time
	// definition is what imports and the resource-by-resource calls edit.
	*definition
	deployments map[string]*deployment
	stages      map[string]*stage
}

type apiView struct {
	settings
	ID             string    `json:"id"`
	RootResourceID string    `json:"rootResourceId"`
	CreatedDate    int64     `json:"createdDate"`
	APIStatus      string    `json:"apiStatus"`
	StatusMessage  string    `json:"apiStatusMessage,omitempty"`
	Tags           wire.Tags `json:"tags,omitzero"`
	Warnings       []string  `json:"warnings,omitempty"`
}

func newAPI(r *wire.Request) *api {
	return &api{
		id: wire.NewID(10), region: r.Region, created: r.Now.Unix(),
		definition:  newDefinition(wire.NewID(10)),
		deployments: map[string]*deployment{}, stages: map[string]*stage{},
	}
}

func (a *api) view() apiView {
	v := apiView{settings: a.Settings, ID: a.id, RootResourceID: a.RootID, CreatedDate: a.created, APIStatus: "AVAILABLE", Tags: a.tags}
	v.Policy = escapePolicy(v.Policy)
	return v
}

func (s *Store) api(r *wire.Request) (*api, error) {
	return wire.Lookup(s.apis, r.Vars["api"], wire.NoAPI(r.Vars["api"]))
}

// apiOrConflict is for creates, to which AWS has answered "try again later"
// about an API that will never exist.
func (s *Store) apiOrConflict(r *wire.Request) (*api, error) {
	return wire.Lookup(s.apis, r.Vars["api"], wire.ErrConcurrent)
}

func (s *Store) createAPI(r *wire.Request) (any, error) {
	var in struct {
		settings
		Tags      wire.Tags
		CloneFrom string
	}
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	if in.CloneFrom != "" {
		return nil, wire.BadRequest("The sandbox does not simulate cloneFrom")
	}
	a := newAPI(r)
	a.Settings, a.tags = in.settings, in.Tags
	if err := a.checkSettings(&a.Settings); err != nil {
		return nil, err
	}
	a.addStockModels()
	s.apis[a.id] = a
	return a.view(), nil
}

func (s *Store) listAPIs(r *wire.Request) (any, error) {
	return wire.PageOf(r, s.apis, func(a *api) apiView {
		v := a.view()
		v.APIStatus, v.StatusMessage = a.status(r.Now)
		return v
	})
}

func (a *api) get(r *wire.Request) (any, error) { return a.current(a.view(), r.Now), nil }

func (a *api) update(r *wire.Request) (any, error) {
	_, err := wire.Patch(r, &a.Settings, (*settings).fields, a.checkSettings)
	return a.view(), err
}

func (s *Store) deleteAPI(a *api, _ *wire.Request) (any, error) {
	if err := s.mappings.CheckUnmapped(a.id, ""); err != nil {
		return nil, err
	}
	delete(s.apis, a.id)
	return nil, nil
}

// describeCreate draws on the bucket of the new API's endpoint type.
func describeCreate(r *wire.Request, call *sim.Call) {
	types := r.Query["endpointConfigurationTypes"]
	if in := (settings{}); len(types) == 0 && r.Decode(&in) == nil {
		types = in.Endpoint.Types
	}
	if len(types) == 0 || types[0] == "EDGE" {
		wire.Limited(call.Operation+" edge", 30*time.Second, 1)(r, call)
	} else {
		wire.Limited(call.Operation, 3*time.Second, 1)(r, call)
	}
}

const updatePolicy = "apigateway:UpdateRestApiPolicy"

func describePolicy(r *wire.Request, call *sim.Call) {
	var in struct {
		Policy          string
		PatchOperations []wire.Op
	}
	if r.Decode(&in) != nil {
		return
	}
	if in.Policy != "" {
		wire.Need(call, updatePolicy, r.ARN()+"/*")
	}
	if slices.ContainsFunc(in.PatchOperations, func(op wire.Op) bool { return op.Path == "/policy" }) {
		wire.Need(call, updatePolicy, r.ARN())
	}
}
