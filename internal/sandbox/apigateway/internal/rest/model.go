package rest

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

const jsonType = "application/json"

type model struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Schema      string `json:"schema,omitempty"`
	ContentType string `json:"contentType"`
}

var modelName = regexp.MustCompile(`^[A-Za-z0-9]+$`)

func (m *model) check() error {
	return cmp.Or(
		wire.Require(modelName.MatchString(m.Name), "Model name must be alphanumeric: %s", m.Name),
		wire.Require(m.ContentType != jsonType || json.Valid([]byte(m.Schema)),
			"Invalid model specified: Validation Result: warnings : [], errors : [Invalid model schema specified]"),
	)
}

func (p *parts) putModel(m *model) error {
	if err := m.check(); err != nil {
		return err
	}
	m.ID = wire.NewID(6)
	p.Models[m.Name] = m
	return nil
}

// addStockModels adds the two that an API has when it is created empty.
func (p *parts) addStockModels() {
	for name, schema := range map[string]string{
		"Empty": `{"title":"Empty Schema","type":"object"}`,
		"Error": `{"title":"Error Schema","type":"object","properties":{"message":{"type":"string"}}}`,
	} {
		p.Models[name] = &model{ID: wire.NewID(6), Name: name, Schema: schema, ContentType: jsonType}
	}
}

// checkUnused refuses to delete something that a method uses.
func (d *definition) checkUnused(kind, name string, uses func(*method) bool) error {
	for path, m := range d.methods() {
		if uses(m) {
			return wire.Conflict("Cannot delete %s '%s', is referenced in method: %s/%s", kind, name, path, m.HTTPMethod)
		}
	}
	return nil
}

func (p *parts) model(r *wire.Request) (*model, error) {
	return wire.Lookup(p.Models, r.Vars["model"], wire.NotFound("Invalid model name specified: %s", r.Vars["model"]))
}

func (p *parts) listModels(r *wire.Request) (any, error) {
	byID := map[string]*model{}
	for _, m := range p.Models {
		byID[m.ID] = m
	}
	return wire.Page(r, byID)
}

func (p *parts) createModel(r *wire.Request) (any, error) {
	m := &model{}
	if err := r.Decode(m); err != nil {
		return nil, err
	}
	if p.Models[m.Name] != nil {
		return nil, wire.Conflict("Model name already exists for this REST API")
	}
	return m, p.putModel(m)
}

func (m *model) update(r *wire.Request) (any, error) {
	return wire.Patch(r, m, func(m *model) wire.Fields {
		return wire.Fields{"/description": &m.Description, "/schema": &m.Schema}
	}, (*model).check)
}

func (d *definition) deleteModel(m *model, _ *wire.Request) (any, error) {
	err := d.checkUnused("model", m.Name, func(user *method) bool { return slices.Contains(wire.Values(user.Models), m.Name) })
	if err == nil {
		delete(d.Models, m.Name)
	}
	return nil, err
}
