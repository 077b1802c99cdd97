package rest

import (
	"cmp"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

type validator struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	Body       bool   `json:"validateRequestBody"`
	Parameters bool   `json:"validateRequestParameters"`
}

func (v *validator) check() error {
	return wire.Require(v.Name != "", "Request Validator name cannot be blank")
}

// validatorID is the id of the validator with a name, or empty.
func (p *parts) validatorID(name string) string {
	for _, v := range wire.Values(p.Validators) {
		if v.Name == name {
			return v.ID
		}
	}
	return ""
}

func (p *parts) validator(r *wire.Request) (*validator, error) {
	return wire.Lookup(p.Validators, r.Vars["validator"], wire.NotFound("Invalid Request Validator identifier specified"))
}

func (p *parts) listValidators(r *wire.Request) (any, error) { return wire.Page(r, p.Validators) }

func (p *parts) createValidator(r *wire.Request) (any, error) {
	v := &validator{}
	if err := cmp.Or(r.Decode(v), v.check()); err != nil {
		return nil, err
	}
	v.ID = wire.NewID(6)
	p.Validators[v.ID] = v
	return v, nil
}

func (v *validator) update(r *wire.Request) (any, error) {
	return wire.Patch(r, v, func(v *validator) wire.Fields {
		return wire.Fields{"/name": &v.Name, "/validateRequestBody": &v.Body, "/validateRequestParameters": &v.Parameters}
	}, (*validator).check)
}

func (d *definition) deleteValidator(v *validator, _ *wire.Request) (any, error) {
	err := d.checkUnused("request validator", v.Name, func(m *method) bool { return m.ValidatorID == v.ID })
	if err == nil {
		delete(d.Validators, v.ID)
	}
	return nil, err
}
