package acm

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"imprint/internal/sandbox/sim"
)

// The first three delays stand for seconds or minutes on AWS.
const (
	readableAfter = time.Second
	recordsAfter  = 2 * time.Second
	releasedAfter = 2 * time.Second
	timesOutAfter = 72 * time.Hour
	validFor      = 395 * day

	day = 24 * time.Hour
)

const (
	pending  = "PENDING_VALIDATION"
	issued   = "ISSUED"
	expired  = "EXPIRED"
	timedOut = "VALIDATION_TIMED_OUT"
	failed   = "FAILED"
)

var statuses = []string{pending, issued, "INACTIVE", expired, timedOut, "REVOKED", failed}

type certificate struct {
	arn, region string
	// names starts with the domain name.
	names []string
	// method is how it is validated, and empty for an imported certificate.
	method       string
	keyAlgorithm string
	// issuer is set for an imported certificate.
	issuer  string
	token   string
	options options
	tags    map[string]string

	// settled is the status, but for what the passing of time does to it.
	settled                      string
	created, notBefore, notAfter time.Time
	// users has the time at which each lets go, zero while it has not.
	users map[string]time.Time
}

type options struct {
	CertificateTransparencyLoggingPreference string `json:",omitempty"`
	Export                                   string `json:",omitempty"`
}

func (c *certificate) imported() bool { return c.method == "" }

func (c *certificate) kind() string {
	if c.imported() {
		return "IMPORTED"
	}
	return "AMAZON_ISSUED"
}

func (c *certificate) readable(now time.Time) bool {
	return c.imported() || !now.Before(c.created.Add(readableAfter))
}

func (c *certificate) status(now time.Time) string {
	switch {
	case c.settled == pending && !now.Before(c.created.Add(timesOutAfter)):
		return timedOut
	case c.settled == issued && now.After(c.notAfter):
		return expired
	}
	return c.settled
}

func (c *certificate) inUseBy(now time.Time) []string {
	maps.DeleteFunc(c.users, func(_ string, until time.Time) bool { return !until.IsZero() && !now.Before(until) })
	return append([]string{}, slices.Sorted(maps.Keys(c.users))...)
}

// Settle gives a certificate a status, as validation, revocation or age would.
// ISSUED also sends "ACM Certificate Available", unless emit is false, which
// stands for a lost event.
func (s *Service) Settle(arn, status string, emit bool) error {
	if !slices.Contains(statuses, status) {
		return fmt.Errorf("unknown certificate status %q: use one of %s", status, strings.Join(statuses, ", "))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.certificates[arn]
	if c == nil {
		return fmt.Errorf("no certificate has the ARN %q: request one first", arn)
	}
	now := s.world.Now()
	c.settled = status
	switch status {
	case issued:
		c.notBefore, c.notAfter = now, now.Add(validFor)
		if emit {
			s.announce(c, "ISSUANCE", now)
		}
	case expired:
		c.notBefore, c.notAfter = now.Add(-validFor), now
	}
	return nil
}

func (s *Service) announce(c *certificate, action string, now time.Time) {
	detail, _ := json.Marshal(struct { // Strings, numbers and bools cannot fail.
		Action, CertificateType, CommonName               string
		DomainValidationMethod                            string `json:",omitempty"`
		CertificateCreatedDate, CertificateExpirationDate string
		DaysToExpiry                                      int
		InUse, Exported                                   bool
	}{
		action, c.kind(), c.names[0], c.method,
		c.created.UTC().Format(time.RFC3339), c.notAfter.UTC().Format(time.RFC3339),
		int(c.notAfter.Sub(now) / day), len(c.inUseBy(now)) > 0, false,
	})
	// The event arises in the certificate's region, and the sandbox has only its own bus.
	if c.region == sim.Region {
		s.world.Emit(sim.Event{Source: "aws.acm", DetailType: "ACM Certificate Available", Resources: []string{c.arn}, Detail: detail})
	}
}

// Certificate returns a certificate's status and the names that it covers, for
// a service that is asked to use it.
func (s *Service) Certificate(arn string) (status string, names []string, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.certificates[arn]
	if c == nil {
		return "", nil, false
	}
	return c.status(s.world.Now()), slices.Clone(c.names), true
}

// SetInUse records that a resource has started or stopped using a certificate.
// The certificate is released a little after it is let go.
func (s *Service) SetInUse(arn, by string, inUse bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c := s.certificates[arn]; {
	case c == nil:
	case inUse:
		c.users[by] = time.Time{}
	default:
		c.users[by] = s.world.Now().Add(releasedAfter)
	}
}

// summary is what both ListCertificates and DescribeCertificate tell.
type summary struct {
	CertificateArn, DomainName, Status, Type string
	KeyAlgorithm, RenewalEligibility         string
	CreatedAt                                int64
	NotBefore, NotAfter                      int64 `json:",omitempty"`
	IssuedAt, ImportedAt                     int64 `json:",omitempty"`
}

type detail struct {
	summary
	Subject                 string
	SubjectAlternativeNames []string
	InUseBy                 []string
	Options                 options
	Issuer                  string
	KeyUsages               []keyUsage
	Serial                  string       `json:",omitempty"`
	FailureReason           string       `json:",omitempty"`
	DomainValidationOptions []validation `json:",omitempty"`
}

type keyUsage struct{ Name string }

type validation struct {
	DomainName                                           string
	ValidationDomain, ValidationMethod, ValidationStatus string `json:",omitempty"`
	ResourceRecord                                       record `json:",omitzero"`
}

type record struct{ Name, Type, Value string }

func (c *certificate) summary(now time.Time) summary {
	s := summary{
		CertificateArn: c.arn, DomainName: c.names[0], Status: c.status(now), Type: c.kind(),
		KeyAlgorithm: strings.Replace(c.keyAlgorithm, "_", "-", 1), RenewalEligibility: "INELIGIBLE", CreatedAt: c.created.Unix(),
	}
	if !c.notAfter.IsZero() {
		s.NotBefore, s.NotAfter = c.notBefore.Unix(), c.notAfter.Unix()
	}
	if c.imported() {
		s.ImportedAt = s.CreatedAt
	} else {
		s.IssuedAt = s.NotBefore
	}
	return s
}

func (c *certificate) describe(r *request) any {
	d := detail{
		summary: c.summary(r.now), Subject: "CN=" + c.names[0], SubjectAlternativeNames: c.names,
		InUseBy: c.inUseBy(r.now), Options: c.options, Issuer: cmp.Or(c.issuer, "Amazon"), KeyUsages: []keyUsage{},
	}
	if !c.notAfter.IsZero() {
		sum := sha256.Sum256([]byte(c.arn + c.notBefore.String()))
		d.Serial = strings.ReplaceAll(fmt.Sprintf("% x", sum[:16]), " ", ":")
		d.KeyUsages = []keyUsage{{"DIGITAL_SIGNATURE"}, {"KEY_ENCIPHERMENT"}}
	}
	if d.Status == failed {
		d.FailureReason = "CAA_ERROR"
	}
	for _, name := range c.names {
		d.DomainValidationOptions = append(d.DomainValidationOptions, c.validation(name, r.now))
	}
	return struct{ Certificate detail }{d}
}

func (c *certificate) validation(name string, now time.Time) validation {
	if c.imported() {
		return validation{DomainName: name}
	}
	outcome := map[string]string{pending: pending, failed: failed, timedOut: failed}[c.status(now)]
	v := validation{DomainName: name, ValidationDomain: name, ValidationMethod: c.method, ValidationStatus: cmp.Or(outcome, "SUCCESS")}
	if c.method == "DNS" && (c.settled != pending || !now.Before(c.created.Add(recordsAfter))) {
		// A wildcard and its base name share one record, in every certificate of the account.
		base := strings.TrimPrefix(name, "*.")
		sum := sha256.Sum256([]byte(sim.Account + base))
		v.ResourceRecord = record{fmt.Sprintf("_%x.%s.", sum[:16], base), "CNAME", fmt.Sprintf("_%x.acm-validations.aws.", sum[16:])}
	}
	return v
}
