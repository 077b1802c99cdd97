// Package domains simulates custom domains and their mappings. Both versions
// of the API see the same ones.
package domains

import (
	"net/http"
	"slices"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

// Certificates is what custom domains need of ACM.
type Certificates interface {
	// Certificate returns a certificate's status and the names that it covers.
	Certificate(arn string) (status string, names []string, ok bool)
	// SetInUse records that a resource has started or stopped using a certificate.
	SetInUse(arn, by string, inUse bool)
}

// APIs is what mappings need to know of one kind of API.
type APIs interface {
	// HasStage reports whether an API exists, and whether it has the stage.
	HasStage(id, stage string) (isAPI, isStage bool)
}

// RestAPIs is what they need to know of REST APIs.
type RestAPIs interface {
	APIs
	IsPrivate(id string) bool
}

// Store holds every domain. Its caller serialises access.
type Store struct {
	certs   Certificates
	rest    RestAPIs
	http    APIs
	domains map[string]*domain
	// hasRole is true once a regional domain has made the service-linked role.
	hasRole bool
}

// New returns an empty store.
func New(certs Certificates, restAPIs RestAPIs, httpAPIs APIs) *Store {
	return &Store{certs: certs, rest: restAPIs, http: httpAPIs, domains: map[string]*domain{}}
}

// Routes lists the operations of both versions.
func (s *Store) Routes() []wire.Route {
	const (
		ok, created = http.StatusOK, http.StatusCreated

		v1, v2      = " /domainnames/{domain}", " /v2/domainnames/{domain}"
		paths, keys = v1 + "/basepathmappings", v2 + "/apimappings"
	)
	route := wire.NewRoute
	return []wire.Route{
		route("CreateDomainName", "POST /domainnames", created, s.createV1, s.describeWrite, wire.Tagging),
		route("GetDomainNames", "GET /domainnames", ok, s.list),
		route("GetDomainName", "GET"+v1, ok, wire.On(s.domain, (*domain).get)),
		route("UpdateDomainName", "PATCH"+v1, ok, wire.On(s.domain, s.updateV1), s.describeWrite),
		route("DeleteDomainName", "DELETE"+v1, http.StatusAccepted, wire.On(s.domain, s.delete), s.describeWrite),
		route("CreateBasePathMapping", "POST"+paths, created, wire.On(s.domain, s.createMappingV1)),
		route("GetBasePathMappings", "GET"+paths, ok, wire.On(s.domain, (*domain).listMappings)),
		route("GetBasePathMapping", "GET"+paths+"/{path}", ok, wire.On(s.mapping, (*mapping).get)),
		route("UpdateBasePathMapping", "PATCH"+paths+"/{path}", ok, wire.On(s.mapping, s.updateMappingV1)),
		route("DeleteBasePathMapping", "DELETE"+paths+"/{path}", http.StatusAccepted, wire.On(s.mapping, s.deleteMapping)),

		route("CreateDomainName", "POST /v2/domainnames", created, s.createV2, s.describeWrite, wire.Tagging),
		route("GetDomainNames", "GET /v2/domainnames", ok, s.list),
		route("GetDomainName", "GET"+v2, ok, wire.On(s.domain, (*domain).get)),
		route("UpdateDomainName", "PATCH"+v2, ok, wire.On(s.domain, s.updateV2), s.describeWrite),
		route("DeleteDomainName", "DELETE"+v2, http.StatusNoContent, wire.On(s.domain, s.delete), s.describeWrite),
		route("CreateApiMapping", "POST"+keys, created, wire.On(s.domain, s.createMappingV2)),
		route("GetApiMappings", "GET"+keys, ok, wire.On(s.domain, (*domain).listMappings)),
		route("GetApiMapping", "GET"+keys+"/{id}", ok, wire.On(s.mapping, (*mapping).get)),
		route("UpdateApiMapping", "PATCH"+keys+"/{id}", ok, wire.On(s.mapping, s.updateMappingV2)),
		route("DeleteApiMapping", "DELETE"+keys+"/{id}", http.StatusNoContent, wire.On(s.mapping, s.deleteMapping)),
	}
}

const serviceRole = ":role/aws-service-role/ops.apigateway.amazonaws.com/AWSServiceRoleForAPIGateway"

func (s *Store) describeWrite(r *wire.Request, call *sim.Call) {
	wire.Limited(call.Operation, 30*time.Second, 1)(r, call)
	d, creating := s.domains[r.Vars["domain"]], r.Method == http.MethodPost
	var in domainV1
	switch {
	case d != nil && d.edge(), creating && !r.IsV2() && r.Decode(&in) == nil && in.endpointType() == edge:
		wire.Need(call, "cloudfront:UpdateDistribution", "*")
	case creating && !s.hasRole:
		wire.Need(call, "iam:CreateServiceLinkedRole", "arn:aws:iam::"+sim.Account+serviceRole)
	}
}

// Mappings returns the domains that map an API's stage, or any of its stages
// when stage is empty.
func (s *Store) Mappings(api, stage string) (names []string) {
	for _, d := range wire.Values(s.domains) {
		if slices.ContainsFunc(wire.Values(d.mappings), func(m *mapping) bool { return m.API == api && (stage == "" || m.Stage == stage) }) {
			names = append(names, d.name)
		}
	}
	return names
}

// Tags finds a domain's tags.
func (s *Store) Tags(path []string) *wire.Tags {
	if len(path) == 2 && path[0] == "domainnames" && s.domains[path[1]] != nil {
		return &s.domains[path[1]].tags
	}
	return nil
}
