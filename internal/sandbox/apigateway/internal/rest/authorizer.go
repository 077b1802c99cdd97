package rest

import (
	"cmp"
	"strings"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

type authorizer struct {
	ID                 string   `json:"id"`
	Name               string   `json:"name"`
	Type               string   `json:"type"`
	AuthType           string   `json:"authType"`
	ProviderARNs       []string `json:"providerARNs,omitempty"`
	URI                string   `json:"authorizerUri,omitempty"`
	Credentials        string   `json:"authorizerCredentials,omitempty"`
	IdentitySource     string   `json:"identitySource,omitempty"`
	IdentityValidation string   `json:"identityValidationExpression,omitempty"`
	ResultTTL          *int     `json:"authorizerResultTtlInSeconds,omitempty"`
}

// methodType is the authorization type of a method that uses the authorizer.
func (au *authorizer) methodType() string {
	if au.Type == "COGNITO_USER_POOLS" {
		return au.Type
	}
	return "CUSTOM"
}

func (au *authorizer) check() error {
	au.AuthType = cmp.Or(au.AuthType, strings.ToLower(au.methodType()))
	isLambda := au.methodType() == "CUSTOM"
	return cmp.Or(
		wire.OneOf("type", au.Type, "TOKEN", "REQUEST", "COGNITO_USER_POOLS"),
		wire.Require(!isLambda || strings.HasPrefix(au.URI, "arn:") && strings.Contains(au.URI, ":lambda:path/"),
			"Invalid Authorizer URI. Authorizer URI should be a valid API Gateway ARN that represents a Lambda function invocation."),
		wire.Require(isLambda || len(au.ProviderARNs) > 0, "ProviderARNs need to be valid Cognito Userpools."),
		wire.CheckCredentials(au.Credentials),
	)
}

func (p *parts) putAuthorizer(au *authorizer) error {
	if p.Authorizers[au.ID] == nil && len(p.Authorizers) >= wire.MaxAuthorizers {
		return wire.OverQuota("Authorizers for this API")
	}
	if err := au.check(); err != nil {
		return err
	}
	p.Authorizers[au.ID] = au
	return nil
}

// authorizerID is the id of the authorizer with a name, or empty.
func (p *parts) authorizerID(name string) string {
	for id, au := range p.Authorizers {
		if au.Name == name {
			return id
		}
	}
	return ""
}

func (p *parts) authorizer(r *wire.Request) (*authorizer, error) {
	return wire.Lookup(p.Authorizers, r.Vars["authorizer"], wire.NotFound("Invalid Authorizer identifier specified"))
}

func (p *parts) listAuthorizers(r *wire.Request) (any, error) { return wire.Page(r, p.Authorizers) }

func (p *parts) createAuthorizer(r *wire.Request) (any, error) {
	au := &authorizer{}
	if err := r.Decode(au); err != nil {
		return nil, err
	}
	if p.authorizerID(au.Name) != "" {
		return nil, wire.BadRequest("Authorizer name must be unique. Authorizer %s already exists in this RestApi.", au.Name)
	}
	au.ID = wire.NewID(6)
	return au, p.putAuthorizer(au)
}

func (au *authorizer) update(r *wire.Request) (any, error) {
	return wire.Patch(r, au, func(au *authorizer) wire.Fields {
		return wire.Fields{
			"/name": &au.Name, "/type": &au.Type, "/authType": &au.AuthType, "/providerARNs": &au.ProviderARNs,
			"/authorizerUri": &au.URI, "/authorizerCredentials": &au.Credentials, "/identitySource": &au.IdentitySource,
			"/identityValidationExpression": &au.IdentityValidation, "/authorizerResultTtlInSeconds": &au.ResultTTL,
		}
	}, (*authorizer).check)
}

func (d *definition) deleteAuthorizer(au *authorizer, _ *wire.Request) (any, error) {
	err := d.checkUnused("authorizer", au.Name, func(m *method) bool { return m.AuthorizerID == au.ID })
	if err == nil {
		delete(d.Authorizers, au.ID)
	}
	return nil, err
}
