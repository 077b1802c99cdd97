package rest

import (
	"cmp"
	"strings"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

type gatewayResponse struct {
	Type       string            `json:"responseType"`
	StatusCode string            `json:"statusCode,omitempty"`
	Parameters map[string]string `json:"responseParameters,omitzero"`
	Templates  map[string]string `json:"responseTemplates,omitempty"`
	Default    bool              `json:"defaultResponse"`
}

// stockStatus has every type of gateway response, with its status until it is customised.
var stockStatus = map[string]string{
	"DEFAULT_4XX": "", "DEFAULT_5XX": "",
	"BAD_REQUEST_BODY": "400", "BAD_REQUEST_PARAMETERS": "400", "UNAUTHORIZED": "401",
	"ACCESS_DENIED": "403", "EXPIRED_TOKEN": "403", "INVALID_API_KEY": "403", "INVALID_SIGNATURE": "403",
	"MISSING_AUTHENTICATION_TOKEN": "403", "WAF_FILTERED": "403", "RESOURCE_NOT_FOUND": "404",
	"REQUEST_TOO_LARGE": "413", "UNSUPPORTED_MEDIA_TYPE": "415", "QUOTA_EXCEEDED": "429", "THROTTLED": "429",
	"API_CONFIGURATION_ERROR": "500", "AUTHORIZER_CONFIGURATION_ERROR": "500", "AUTHORIZER_FAILURE": "500",
	"INTEGRATION_FAILURE": "504", "INTEGRATION_TIMEOUT": "504",
}

func checkResponseType(kind string) error {
	return wire.OneOf("responseType", kind, wire.Keys(stockStatus)...)
}

// responseOf returns the customised response of a type, or a new stock one. A
// server error's follows DEFAULT_5XX.
func (p *parts) responseOf(kind string) *gatewayResponse {
	if own := p.GatewayResponses[kind]; own != nil {
		return own
	}
	g := &gatewayResponse{}
	if parent := p.GatewayResponses["DEFAULT_5XX"]; parent != nil && strings.HasPrefix(stockStatus[kind], "5") {
		g = wire.Clone(parent)
	}
	g.Type, g.Default = kind, true
	return g.filled()
}

// filled gives what the response lacks its stock value.
func (g *gatewayResponse) filled() *gatewayResponse {
	g.StatusCode = cmp.Or(g.StatusCode, stockStatus[g.Type])
	if g.Parameters == nil {
		g.Parameters = map[string]string{}
	}
	if len(g.Templates) == 0 {
		g.Templates = map[string]string{jsonType: `{"message":$context.error.messageString}`}
	}
	return g
}

func (p *parts) customise(g *gatewayResponse) error {
	if err := cmp.Or(checkResponseType(g.Type), checkStatus(cmp.Or(g.StatusCode, "400")), checkSources(g.Parameters)); err != nil {
		return err
	}
	g.Default = false
	p.GatewayResponses[g.Type] = g
	return nil
}

func (p *parts) gatewayResponse(r *wire.Request) (*gatewayResponse, error) {
	return p.responseOf(r.Vars["type"]), checkResponseType(r.Vars["type"])
}

// listGatewayResponses is not paged, on AWS either.
func (p *parts) listGatewayResponses(*wire.Request) (any, error) {
	var list wire.ListV1[*gatewayResponse]
	for kind := range stockStatus {
		list.Items = append(list.Items, p.responseOf(kind))
	}
	return list, nil
}

func (p *parts) putGatewayResponse(r *wire.Request) (any, error) {
	g := &gatewayResponse{}
	if err := r.Decode(g); err != nil {
		return nil, err
	}
	g.Type = r.Vars["type"]
	return g, p.customise(g.filled())
}

func (p *parts) updateGatewayResponse(g *gatewayResponse, r *wire.Request) (any, error) {
	return wire.Patch(r, g, func(g *gatewayResponse) wire.Fields {
		return wire.Fields{"/statusCode": &g.StatusCode, "/responseParameters": &g.Parameters, "/responseTemplates": &g.Templates}
	}, p.customise)
}

func (p *parts) deleteGatewayResponse(g *gatewayResponse, _ *wire.Request) (any, error) {
	if g.Default {
		return nil, wire.NotFound("Gateway response type not defined on api")
	}
	delete(p.GatewayResponses, g.Type)
	return nil, nil
}
