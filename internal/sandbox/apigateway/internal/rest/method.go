package rest

import (
	"cmp"
	"regexp"
	"slices"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

type method struct {
	HTTPMethod          string                     `json:"httpMethod,omitempty"`
	AuthorizationType   string                     `json:"authorizationType,omitempty"`
	AuthorizerID        string                     `json:"authorizerId,omitempty"`
	AuthorizationScopes []string                   `json:"authorizationScopes,omitempty"`
	APIKeyRequired      *bool                      `json:"apiKeyRequired,omitempty"`
	ValidatorID         string                     `json:"requestValidatorId,omitempty"`
	OperationName       string                     `json:"operationName,omitempty"`
	Parameters          map[string]bool            `json:"requestParameters,omitempty"`
	Models              map[string]string          `json:"requestModels,omitempty"`
	Responses           map[string]*methodResponse `json:"methodResponses,omitempty"`
	Integration         *integration               `json:"methodIntegration,omitempty"`
}

type methodResponse struct {
	StatusCode string            `json:"statusCode"`
	Parameters map[string]bool   `json:"responseParameters,omitempty"`
	Models     map[string]string `json:"responseModels,omitempty"`
}

var (
	requestParameter = regexp.MustCompile(`^method\.request\.(querystring|multivaluequerystring|header|multivalueheader|path)\.([\w.$:-]+)$`)
	statusCode       = regexp.MustCompile(`^[1-5]\d\d$`)

	errNoResponse = wire.NotFound("Invalid Response status code specified")
)

func invalidMapping(expression string) error {
	return wire.BadRequest("Invalid mapping expression specified: Validation Result: warnings : [], errors : [Invalid mapping expression parameter specified: %s]", expression)
}

func invalidSource(source string) error {
	return wire.BadRequest("Invalid mapping expression specified: Validation Result: warnings : [], errors : "+
		"[Invalid mapping expression specified: %s]", source)
}

// checkMethod fills in the defaults, then checks.
func (d *definition) checkMethod(m *method) error {
	m.APIKeyRequired = cmp.Or(m.APIKeyRequired, new(false))
	needsAuthorizer := m.AuthorizationType == "CUSTOM" || m.AuthorizationType == "COGNITO_USER_POOLS"
	if !needsAuthorizer {
		m.AuthorizerID = ""
	}
	return cmp.Or(
		wire.Require(slices.Contains(wire.Methods, m.HTTPMethod), "Invalid HTTP method specified. Must be one of GET, PUT, POST, DELETE, PATCH, OPTIONS, HEAD, ANY"),
		wire.OneOf("authorizationType", m.AuthorizationType, "NONE", "AWS_IAM", "CUSTOM", "COGNITO_USER_POOLS"),
		wire.Require(!needsAuthorizer || d.Authorizers[m.AuthorizerID] != nil,
			"Invalid authorizer ID specified. Setting the authorization type to CUSTOM or COGNITO_USER_POOLS requires a valid authorizer."),
		wire.Require(m.ValidatorID == "" || d.Validators[m.ValidatorID] != nil, "Invalid Request Validator identifier specified"),
		checkParameters(m.Parameters),
		d.checkModelNames(m.Models),
	)
}

func checkParameters(parameters map[string]bool) error {
	seen := map[string]bool{}
	for _, expression := range wire.Keys(parameters) {
		parts := requestParameter.FindStringSubmatch(expression)
		if parts == nil {
			return invalidMapping(expression)
		}
		if seen[parts[2]] {
			return wire.BadRequest("Parameter names must be unique across querystring, header and path")
		}
		seen[parts[2]] = true
	}
	return nil
}

func (d *definition) checkModelNames(byType map[string]string) error {
	for _, name := range wire.Values(byType) {
		if d.Models[name] == nil {
			return wire.BadRequest("Invalid model identifier specified: %s", name)
		}
	}
	return nil
}

func (d *definition) checkMethodResponse(res *methodResponse) error {
	return cmp.Or(checkStatus(res.StatusCode), d.checkModelNames(res.Models))
}

func checkStatus(code string) error {
	return wire.Require(statusCode.MatchString(code), "Invalid status code specified")
}

func (d *definition) method(r *wire.Request) (*method, error) {
	res, err := d.resource(r)
	if err != nil {
		return nil, err
	}
	return wire.Lookup(res.Methods, r.Vars["method"], wire.NotFound("Invalid Method identifier specified"))
}

func (d *definition) putMethod(res *resource, r *wire.Request) (any, error) {
	m := &method{}
	if err := r.Decode(m); err != nil {
		return nil, err
	}
	m.HTTPMethod, m.Responses, m.Integration = r.Vars["method"], nil, nil
	if res.Methods[m.HTTPMethod] != nil {
		return nil, wire.Conflict("Method already exists for this resource")
	}
	if err := d.checkMethod(m); err != nil {
		return nil, err
	}
	wire.Put(&res.Methods, m.HTTPMethod, m)
	return m, nil
}

func (d *definition) updateMethod(m *method, r *wire.Request) (any, error) {
	return wire.Patch(r, m, func(m *method) wire.Fields {
		return wire.Fields{
			"/authorizationType": &m.AuthorizationType, "/authorizerId": &m.AuthorizerID,
			"/authorizationScopes": &m.AuthorizationScopes, "/apiKeyRequired": m.APIKeyRequired,
			"/requestValidatorId": &m.ValidatorID, "/operationName": &m.OperationName,
			"/requestParameters": &m.Parameters, "/requestModels": &m.Models,
		}
	}, d.checkMethod)
}

func (d *definition) deleteMethod(m *method, r *wire.Request) (any, error) {
	delete(d.Resources[r.Vars["resource"]].Methods, m.HTTPMethod)
	return nil, nil
}

func (d *definition) methodResponse(r *wire.Request) (*methodResponse, error) {
	m, err := d.method(r)
	if err != nil {
		return nil, err
	}
	return wire.Lookup(m.Responses, r.Vars["status"], errNoResponse)
}

func (d *definition) putMethodResponse(m *method, r *wire.Request) (any, error) {
	res := &methodResponse{}
	if err := r.Decode(res); err != nil {
		return nil, err
	}
	res.StatusCode = r.Vars["status"]
	if m.Responses[res.StatusCode] != nil {
		return nil, wire.Conflict("Response already exists for this resource")
	}
	if err := d.checkMethodResponse(res); err != nil {
		return nil, err
	}
	wire.Put(&m.Responses, res.StatusCode, res)
	return res, nil
}

func (d *definition) updateMethodResponse(res *methodResponse, r *wire.Request) (any, error) {
	return wire.Patch(r, res, func(res *methodResponse) wire.Fields {
		return wire.Fields{"/responseParameters": &res.Parameters, "/responseModels": &res.Models}
	}, d.checkMethodResponse)
}

func (m *method) deleteResponse(r *wire.Request) (any, error) {
	return nil, deleteResponse(m.Responses, r)
}

func deleteResponse[T any](responses map[string]T, r *wire.Request) error {
	_, err := wire.Lookup(responses, r.Vars["status"], errNoResponse)
	delete(responses, r.Vars["status"])
	return err
}
