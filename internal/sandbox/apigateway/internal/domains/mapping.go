package domains

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

// noPath is how version 1 spells the empty base path.
const noPath = "(none)"

// mapping has version 2's shape.
type mapping struct {
	ID    string `json:"apiMappingId"`
	Key   string `json:"apiMappingKey"`
	API   string `json:"apiId"`
	Stage string `json:"stage"`
}

var mappingKey = regexp.MustCompile(`^([\w$.+!*'()-]+(/[\w$.+!*'()-]+)*)?$`)

// putMapping adds a mapping, or replaces the one with its id.
func (s *Store) putMapping(d *domain, m mapping, r *wire.Request) (any, error) {
	if !r.IsV2() && m.Key == noPath {
		m.Key = ""
	}
	if err := cmp.Or(d.checkVersion(r), s.checkMapping(d, m, r.IsV2())); err != nil {
		return nil, err
	}
	if other := d.mappingAt(m.Key); other != nil && other.ID != m.ID {
		if r.IsV2() {
			return nil, wire.Conflict("ApiMapping key already exists for this domain name")
		}
		return nil, wire.Conflict("Base path already exists for this domain name")
	}
	d.mappings[m.ID] = &m
	return m.view(r), nil
}

func (s *Store) checkMapping(d *domain, m mapping, v2 bool) error {
	isREST, restStage := s.rest.HasStage(m.API, m.Stage)
	isHTTP, httpStage := s.http.HasStage(m.API, m.Stage)
	deep := strings.Contains(m.Key, "/")
	return cmp.Or(
		wire.Require(isREST || v2, "Invalid REST API identifier specified"),
		wire.Require(isREST || isHTTP, "Invalid API identifier specified: %s", m.API),
		wire.Require(restStage || httpStage || m.Stage == "" && !v2, "Invalid stage identifier specified"),
		wire.Require(mappingKey.MatchString(m.Key) && len(m.Key) <= 300, "An API mapping key may contain only letters, numbers and $-_.+!*'()/, up to 300 characters."),
		wire.Require(!deep || v2, "A base path with multiple levels can only be created through the API Gateway V2 API."),
		wire.Require(!isHTTP || !d.enhanced(), "An HTTP API cannot be mapped to a domain name with an enhanced security policy."),
		wire.Require(!s.rest.IsPrivate(m.API), "A private API cannot be mapped to a public custom domain name."),
		wire.Require(v2 || !slices.ContainsFunc(wire.Values(d.mappings), s.leadsToHTTP),
			"Mixing of REST APIs and HTTP APIs on the same domain name can only be accomplished through API Gateway's V2 DomainName interface."),
		wire.Require(!deep && !isHTTP || d.securityPolicy != "TLS_1_0", "HTTP APIs and keys with multiple levels need a REGIONAL domain name with the TLS_1_2 security policy."),
	)
}

func (s *Store) leadsToHTTP(m *mapping) bool {
	isHTTP, _ := s.http.HasStage(m.API, m.Stage)
	return isHTTP
}

func (d *domain) mappingAt(key string) *mapping {
	for _, m := range d.mappings {
		if m.Key == key {
			return m
		}
	}
	return nil
}

func (s *Store) mapping(r *wire.Request) (*mapping, error) {
	d, err := s.domain(r)
	if err != nil {
		return nil, err
	}
	if r.IsV2() {
		return wire.Lookup(d.mappings, r.Vars["id"], wire.NotFound("Unable to find ApiMapping with ID %s", r.Vars["id"]))
	}
	for _, m := range d.mappings {
		if m.v1().BasePath == r.Vars["path"] {
			return m, nil
		}
	}
	return nil, wire.NotFound("Invalid base path mapping identifier specified")
}

func (m *mapping) view(r *wire.Request) any {
	if r.IsV2() {
		return m
	}
	return m.v1()
}

func (m *mapping) get(r *wire.Request) (any, error) { return m.view(r), nil }

func (d *domain) listMappings(r *wire.Request) (any, error) {
	return wire.PageOf(r, d.mappings, func(m *mapping) any { return m.view(r) })
}

func (s *Store) deleteMapping(m *mapping, r *wire.Request) (any, error) {
	d := s.domains[r.Vars["domain"]]
	err := d.checkVersion(r)
	if err == nil {
		delete(d.mappings, m.ID)
	}
	return nil, err
}
