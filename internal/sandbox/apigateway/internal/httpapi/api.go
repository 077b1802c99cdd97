package httpapi

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"imprint/internal/sandbox/apigateway/internal/spec"
	"imprint/internal/sandbox/apigateway/internal/wire"
)

type api struct {
	id, region, protocol string
	created              time.Time
	tags                 wire.Tags
	// definition is what imports and the route-by-route calls edit.
	*definition
	deployments map[string]*deployment
	// pending are the deployments that are not done yet, oldest first.
	pending []*deployment
	stages  map[string]*stage
}

// definition is everything that a deployment snapshots. Its fields are
// exported so that wire.Clone copies them.
type definition struct {
	Settings     settings
	Routes       map[string]*route
	Integrations map[string]*integration
	Authorizers  map[string]*authorizer
}

func newDefinition() *definition {
	return &definition{Routes: map[string]*route{}, Integrations: map[string]*integration{}, Authorizers: map[string]*authorizer{}}
}

type settings struct {
	Name            string `json:"name"`
	Description     string `json:"description,omitempty"`
	Version         string `json:"version,omitempty"`
	CORS            *cors  `json:"corsConfiguration,omitempty"`
	DisableEndpoint bool   `json:"disableExecuteApiEndpoint"`
	IPAddressType   string `json:"ipAddressType"`
	KeySelection    string `json:"apiKeySelectionExpression"`
	RouteSelection  string `json:"routeSelectionExpression"`
}

type cors struct {
	AllowCredentials *bool    `json:"allowCredentials,omitempty"`
	AllowHeaders     []string `json:"allowHeaders,omitempty"`
	AllowMethods     []string `json:"allowMethods,omitempty"`
	AllowOrigins     []string `json:"allowOrigins,omitempty"`
	ExposeHeaders    []string `json:"exposeHeaders,omitempty"`
	MaxAge           *int     `json:"maxAge,omitempty"`
}

// check fills in the defaults, then checks.
func (s *settings) check() error {
	s.IPAddressType = cmp.Or(s.IPAddressType, "ipv4")
	s.KeySelection = cmp.Or(s.KeySelection, "$request.header.x-api-key")
	s.RouteSelection = cmp.Or(s.RouteSelection, "$request.method $request.path")
	c := cmp.Or(s.CORS, &cors{})
	return cmp.Or(
		wire.Require(s.Name != "" && len(s.Name) <= 128, "Name must have a length between 1 and 128"),
		wire.CheckDescription(s.Description),
		wire.OneOf("ipAddressType", s.IPAddressType, "ipv4", "dualstack"),
		wire.Require(c.AllowCredentials == nil || !*c.AllowCredentials || !slices.Contains(c.AllowOrigins, "*"),
			"allow-credentials is not supported if 'allow-origin' is *"),
	)
}

type apiView struct {
	settings
	ID          string    `json:"apiId"`
	Endpoint    string    `json:"apiEndpoint"`
	Protocol    string    `json:"protocolType"`
	CreatedDate time.Time `json:"createdDate"`
	Tags        wire.Tags `json:"tags,omitempty"`
	Warnings    []string  `json:"warnings,omitempty"`
	ImportInfo  []string  `json:"importInfo,omitempty"`
}

// stamp is a time as this API tells it, to the second.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }

func newAPI(r *wire.Request) *api {
	return &api{
		id: wire.NewID(10), region: r.Region, protocol: "HTTP", created: stamp(r.Now),
		definition: newDefinition(), deployments: map[string]*deployment{}, stages: map[string]*stage{},
	}
}

func (a *api) view() apiView {
	return apiView{
		settings: a.Settings, ID: a.id, Endpoint: "https://" + spec.Host(a.id, a.region),
		Protocol: a.protocol, CreatedDate: a.created, Tags: a.tags,
	}
}

func (s *Store) api(r *wire.Request) (*api, error) {
	a, err := wire.Lookup(s.apis, r.Vars["api"], wire.NoAPI(r.Vars["api"]))
	if err == nil {
		a.settle(r.Now)
	}
	return a, err
}

// createAPI also makes a WebSocket API, which can be read and listed but has
// none of its own behaviour here.
func (s *Store) createAPI(r *wire.Request) (any, error) {
	var in struct {
		settings
		ProtocolType, Target, RouteKey, CredentialsArn string
		Tags                                           wire.Tags
	}
	if err := r.Decode(&in); err != nil {
		return nil, err
	}
	if err := cmp.Or(in.check(), wire.OneOf("protocolType", in.ProtocolType, "WEBSOCKET", "HTTP")); err != nil {
		return nil, err
	}
	a := newAPI(r)
	a.Settings, a.protocol, a.tags = in.settings, in.ProtocolType, in.Tags
	if in.Target != "" {
		if err := a.quickCreate(in.Target, cmp.Or(in.RouteKey, defaultName), in.CredentialsArn, r.Now); err != nil {
			return nil, err
		}
	}
	s.apis[a.id] = a
	return a.view(), nil
}

// quickCreate adds one route to a target, and a default stage that deploys itself.
func (a *api) quickCreate(target, key, credentials string, now time.Time) error {
	in := &integration{Type: "HTTP_PROXY", Method: "ANY", URI: target, Credentials: credentials}
	if strings.HasPrefix(target, "arn:") {
		in.Type, in.Method, in.PayloadVersion = "AWS_PROXY", "POST", "2.0"
	}
	if err := integrations.add(a.definition, in); err != nil {
		return err
	}
	a.addStage(stageSettings{Name: defaultName, AutoDeploy: true}, now).Managed = true
	defer a.autoDeploy(now)
	return routes.add(a.definition, &route{Key: key, Target: targetPrefix + in.ID})
}

func (s *Store) listAPIs(r *wire.Request) (any, error) {
	return wire.PageOf(r, s.apis, (*api).view)
}

func (a *api) get(*wire.Request) (any, error) { return a.view(), nil }

func (a *api) update(r *wire.Request) (any, error) {
	_, err := wire.Edit(&a.Settings, func(next *settings) error {
		// A CORS configuration replaces the old one whole.
		next.CORS = nil
		err := r.Decode(next)
		next.CORS = cmp.Or(next.CORS, a.Settings.CORS)
		return cmp.Or(err, next.check())
	})
	if err == nil {
		a.autoDeploy(r.Now)
	}
	return a.view(), err
}

func (a *api) deleteCORS(r *wire.Request) (any, error) {
	a.Settings.CORS = nil
	a.autoDeploy(r.Now)
	return nil, nil
}

func (s *Store) deleteAPI(a *api, _ *wire.Request) (any, error) {
	err := s.mappings.CheckUnmapped(a.id, "")
	if err == nil {
		delete(s.apis, a.id)
	}
	return nil, err
}
