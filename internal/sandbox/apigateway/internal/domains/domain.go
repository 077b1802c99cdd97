package domains

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

const (
	edge     = "EDGE"
	regional = "REGIONAL"

	// updateTime is how long a domain is UPDATING. The status says nothing of an
	// edge domain's distribution, which takes much longer.
	updateTime = 2 * time.Second
	edgeRegion = "us-east-1"
	edgeZone   = "Z2FDTNDATAQYW2"
	// regionalZone is that of the sandbox's region.
	regionalZone = "Z1UJRXOUMOOFQ8"

	maxDomains = 120
)

var (
	domainName = regexp.MustCompile(`^(\*\.)?([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z0-9-]{2,}$`)

	errEdgeInV2 = wire.BadRequest("Only REGIONAL domain names can be managed through the API Gateway V2 API. For EDGE domain names, please use the API Gateway V1 API.")
	// errEdgeCertificate is CloudFront's one answer to every bad certificate.
	errEdgeCertificate = wire.BadRequest("The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, or doesn't include a valid certificate chain.")
)

type domain struct {
	name, region, kind string
	// target is the name that an alias record points to.
	target string
	config
	uploaded, ready time.Time
	tags            wire.Tags
	mappings        map[string]*mapping
}

// config is what an update can change.
type config struct {
	certificate, certificateName               string
	securityPolicy, ipAddressType, routingMode string
}

func (d *domain) edge() bool { return d.kind == edge }

func (d *domain) arn() string { return wire.ARN(d.region, "/domainnames/"+d.name) }

func (d *domain) status(now time.Time) string {
	if now.Before(d.ready) {
		return "UPDATING"
	}
	return "AVAILABLE"
}

func (s *Store) domain(r *wire.Request) (*domain, error) {
	return wire.Lookup(s.domains, r.Vars["domain"], wire.NotFound("Invalid domain name identifier specified"))
}

func (s *Store) create(d *domain, c config, r *wire.Request) (any, error) {
	d.region, d.mappings = r.Region, map[string]*mapping{}
	d.target = "d-" + wire.NewID(10) + ".execute-api." + r.Region + ".amazonaws.com"
	if d.edge() {
		d.target = "d" + wire.NewID(13) + ".cloudfront.net"
	}
	if len(s.domains) >= maxDomains {
		return nil, wire.OverQuota("custom domain names for this Region")
	}
	if err := cmp.Or(
		wire.Require(domainName.MatchString(d.name), "Invalid domain name: it must be a lower-case, fully qualified name"),
		wire.OneOf("endpointConfiguration.types", d.kind, regional, edge),
		wire.Require(!d.edge() || !strings.HasPrefix(d.name, "*"), "Wildcard domain names are not supported for the endpoint type EDGE."),
		wire.Require(s.domains[d.name] == nil, "The domain name you provided already exists."),
	); err != nil {
		return nil, err
	}
	if err := s.configure(d, c, r); err != nil {
		return nil, err
	}
	s.domains[d.name] = d
	s.hasRole = s.hasRole || !d.edge()
	return d.view(r), nil
}

// configure gives a domain its first or next configuration, which takes a
// while if the certificate or the security policy is new.
func (s *Store) configure(d *domain, next config, r *wire.Request) error {
	next.securityPolicy = cmp.Or(next.securityPolicy, "TLS_1_2")
	next.ipAddressType = cmp.Or(next.ipAddressType, "ipv4")
	next.routingMode = cmp.Or(next.routingMode, "BASE_PATH_MAPPING_ONLY")
	if err := cmp.Or(d.checkChangeable(r), next.checkPolicy(r), s.checkCertificate(d, next.certificate)); err != nil {
		return err
	}
	if next.certificate != d.certificate || next.securityPolicy != d.securityPolicy {
		s.certs.SetInUse(d.certificate, d.arn(), false)
		s.certs.SetInUse(next.certificate, d.arn(), true)
		d.uploaded, d.ready = cmp.Or(d.uploaded, r.Now), r.Now.Add(updateTime)
	}
	d.config = next
	return nil
}

// checkVersion refuses a write to a mapping by the version that cannot make it.
func (d *domain) checkVersion(r *wire.Request) error {
	switch {
	case r.IsV2() && d.edge():
		return errEdgeInV2
	case r.IsV2() && !d.enhanced():
		return d.checkPolicy(r)
	}
	return nil
}

func (c config) enhanced() bool { return strings.HasPrefix(c.securityPolicy, "SecurityPolicy_") }

// checkPolicy refuses version 2 for any policy but its own.
func (c config) checkPolicy(r *wire.Request) error {
	return wire.Require(!r.IsV2() || cmp.Or(c.securityPolicy, "TLS_1_2") == "TLS_1_2",
		"%s is not supported for APIGatewayV2 domainName.", c.securityPolicy)
}

func (d *domain) checkChangeable(r *wire.Request) error {
	return cmp.Or(d.checkVersion(r), d.checkPolicy(r),
		wire.Require(!r.Now.Before(d.ready), "The domain name %s is being updated and cannot be changed until it is AVAILABLE.", d.name))
}

func (s *Store) checkCertificate(d *domain, arn string) error {
	if arn == "" {
		return wire.BadRequest("A certificate was not provided for the endpoint type %s.", d.kind)
	}
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) < 6 || parts[2] != "acm" {
		return wire.BadRequest("Invalid certificate ARN: %s.", arn)
	}
	region := d.region
	if d.edge() {
		region = edgeRegion
	}
	status, names, exists := s.certs.Certificate(arn)
	switch {
	case parts[3] != region:
		return wire.BadRequest("Invalid certificate ARN: %s. Certificate must be in '%s'.", arn, region)
	case parts[4] != sim.Account:
		return wire.BadRequest("The certificate provided must be owned by the account creating the domain")
	case d.edge() && status != "ISSUED":
		return errEdgeCertificate
	case !exists:
		return wire.BadRequest("The provided certificate does not exist.")
	case status != "ISSUED":
		return wire.BadRequest("Certificate is not in an ISSUED state, and cannot be used")
	}
	// A wildcard stands for exactly one label.
	_, parent, _ := strings.Cut(d.name, ".")
	return wire.Require(slices.Contains(names, d.name) || slices.Contains(names, "*."+parent),
		"The domain name to be created is not covered by the provided certificate.")
}

func (d *domain) view(r *wire.Request) any {
	if r.IsV2() {
		return d.v2(r.Now)
	}
	return d.v1(r.Now)
}

func (d *domain) get(r *wire.Request) (any, error) { return d.view(r), nil }

func (s *Store) list(r *wire.Request) (any, error) {
	return wire.PageOf(r, s.domains, func(d *domain) any { return d.view(r) })
}

// delete takes the domain's mappings with it.
func (s *Store) delete(d *domain, r *wire.Request) (any, error) {
	if err := d.checkChangeable(r); err != nil {
		return nil, err
	}
	s.certs.SetInUse(d.certificate, d.arn(), false)
	delete(s.domains, d.name)
	return nil, nil
}
