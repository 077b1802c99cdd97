package rest

import (
	"cmp"
	"slices"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

type deployment struct {
	deploymentView
	snapshot *definition
}

type deploymentView struct {
	ID          string                              `json:"id"`
	Description string                              `json:"description,omitempty"`
	CreatedDate int64                               `json:"createdDate"`
	Summary     map[string]map[string]methodSummary `json:"apiSummary,omitempty"`
}

type methodSummary struct {
	AuthorizationType string `json:"authorizationType"`
	APIKeyRequired    bool   `json:"apiKeyRequired"`
}

type deploymentInput struct {
	StageName, StageDescription, Description string
	CacheClusterEnabled, TracingEnabled      *bool
	CacheClusterSize                         string
	Variables                                map[string]string
	CanarySettings                           *canary
}

func (d *definition) checkDeployable() error {
	found := false
	for _, m := range d.methods() {
		if m.Integration == nil {
			return wire.BadRequest("No integration defined for method")
		}
		found = true
	}
	return cmp.Or(
		wire.Require(found, "The REST API doesn't contain any methods"),
		wire.Require(!d.Settings.private() || d.Settings.Policy != "", "Private REST API doesn't have a resource policy attached to it"),
	)
}

func (a *api) createDeployment(r *wire.Request) (any, error) {
	var in deploymentInput
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	if status, _ := a.status(r.Now); status != "AVAILABLE" {
		return nil, errNotDeployable
	}
	if err := cmp.Or(wire.CheckDescription(in.Description), a.checkDeployable(), a.checkDeploymentStage(in)); err != nil {
		return nil, err
	}
	d := &deployment{deploymentView{ID: wire.NewID(6), Description: in.Description, CreatedDate: r.Now.Unix()}, wire.Clone(a.definition)}
	a.deployments[d.ID] = d
	if in.StageName != "" {
		a.deployTo(in, d.ID, r)
	}
	return d, nil
}

func (a *api) checkDeploymentStage(in deploymentInput) error {
	const invalid = "Invalid deployment content specified."
	st := a.stages[in.StageName]
	switch {
	case in.CanarySettings != nil:
		return cmp.Or(
			wire.Require(in.StageName != "", invalid+"Non null and non empty stageName must be provided for canary deployment. Provided value is null"),
			wire.Require(st != nil, invalid+"Stage %s must already be created before making a canary release deployment", in.StageName),
			in.CanarySettings.check(),
		)
	case in.StageName == "":
		return nil
	case st == nil:
		return cmp.Or(a.checkNewStage(in.StageName), wire.CheckVariables(in.Variables))
	case st.Canary != nil:
		return wire.BadRequest(invalid+"Non canary deployment not supported on stage %s because Canary is enabled. Provide CanarySettings in deploymentInput.", st.Name)
	}
	return wire.CheckVariables(in.Variables)
}

// deployTo moves the stage that CreateDeployment named, or only its canary.
func (a *api) deployTo(in deploymentInput, id string, r *wire.Request) {
	st := a.stages[in.StageName]
	if st == nil {
		st = a.addStage(stageSettings{Name: in.StageName, Description: in.StageDescription}, r.Now)
	}
	defer st.changed(r.Now)
	if in.CanarySettings != nil {
		st.Canary = in.CanarySettings
		st.Canary.DeploymentID = id
		return
	}
	st.DeploymentID = id
	st.CacheEnabled = *cmp.Or(in.CacheClusterEnabled, &st.CacheEnabled)
	st.CacheSize = cmp.Or(in.CacheClusterSize, st.CacheSize)
	st.Tracing = *cmp.Or(in.TracingEnabled, &st.Tracing)
	if in.Variables != nil {
		// AWS does not say that these merge, so they replace.
		st.Variables = in.Variables
	}
}

func (a *api) deployment(r *wire.Request) (*deployment, error) {
	return wire.Lookup(a.deployments, r.Vars["deployment"], wire.ErrNoDeployment)
}

func (a *api) listDeployments(r *wire.Request) (any, error) { return wire.Page(r, a.deployments) }

func (d *deployment) get(r *wire.Request) (any, error) {
	view := d.deploymentView
	if slices.Contains(r.Query["embed"], "apisummary") {
		for path, m := range d.snapshot.methods() {
			methods := view.Summary[path]
			wire.Put(&methods, m.HTTPMethod, methodSummary{m.AuthorizationType, *m.APIKeyRequired})
			wire.Put(&view.Summary, path, methods)
		}
	}
	return view, nil
}

func (d *deployment) update(r *wire.Request) (any, error) {
	return wire.Patch(r, &d.deploymentView,
		func(v *deploymentView) wire.Fields { return wire.Fields{"/description": &v.Description} },
		func(v *deploymentView) error { return wire.CheckDescription(v.Description) })
}

func (a *api) deleteDeployment(d *deployment, _ *wire.Request) (any, error) {
	for _, st := range a.stages {
		if st.DeploymentID == d.ID || st.Canary != nil && st.Canary.DeploymentID == d.ID {
			return nil, wire.ErrDeploymentUsed
		}
	}
	delete(a.deployments, d.ID)
	return nil, nil
}
