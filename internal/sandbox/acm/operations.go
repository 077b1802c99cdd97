package acm

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"imprint/internal/sandbox/sim"
)

const (
	pageSize     = 10
	defaultKey   = "RSA_2048"
	tokenLasts   = time.Hour
	invalidInput = "ValidationException"
)

var (
	domainName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$`)
	})
	arnShape = regexp.MustCompile(`^arn:[\w-]+:acm:[\w-]*:\d+:certificate/[\w-]+$`)
)

type arnResult struct{ CertificateArn string }

// find sees only the certificates of the region that the request was signed for.
func (s *Service) find(r *request) (*certificate, *refusal) {
	if !arnShape.MatchString(r.CertificateArn) {
		return nil, refuse(invalidInput, "1 validation error detected: Value '%s' at 'certificateArn' failed to satisfy constraint: Member must be a certificate ARN", r.CertificateArn)
	}
	c := s.certificates[r.CertificateArn]
	if c == nil || c.region != r.region || !c.readable(r.now) {
		return nil, refuse("ResourceNotFoundException", "Could not find certificate %s.", r.CertificateArn)
	}
	return c, nil
}

func (s *Service) add(r *request) *certificate {
	var id [16]byte
	_, _ = rand.Read(id[:]) // It never fails.
	c := &certificate{
		arn:    fmt.Sprintf("arn:aws:acm:%s:%s:certificate/%x-%x-%x-%x-%x", r.region, sim.Account, id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
		region: r.region, created: r.now, tags: map[string]string{}, users: map[string]time.Time{},
	}
	c.addTags(r)
	s.certificates[c.arn] = c
	return c
}

// distinct lower-cases names and drops empty and repeated ones.
func distinct(first string, rest []string) (names []string) {
	for _, name := range append([]string{first}, rest...) {
		if name = strings.ToLower(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Service) request(r *request) (any, *refusal) {
	for _, name := range append([]string{r.DomainName}, r.SubjectAlternativeNames...) {
		if !domainName().MatchString(strings.ToLower(name)) {
			return nil, refuse(invalidInput, "1 validation error detected: Value '%s' at 'domainName' failed to satisfy constraint: Member must be a fully qualified domain name", name)
		}
	}
	method := cmp.Or(r.ValidationMethod, "EMAIL")
	if method != "DNS" && method != "EMAIL" {
		return nil, refuse(invalidInput, "1 validation error detected: Value '%s' at 'validationMethod' failed to satisfy constraint: Member must satisfy enum value set: [DNS, EMAIL]", method)
	}
	names := distinct(r.DomainName, r.SubjectAlternativeNames)
	for _, c := range s.certificates {
		if c.token != "" && c.token == r.IdempotencyToken && c.region == r.region && slices.Equal(c.names, names) && r.now.Sub(c.created) < tokenLasts {
			return arnResult{c.arn}, nil
		}
	}
	c := s.add(r)
	c.names, c.method, c.token, c.settled = names, method, r.IdempotencyToken, pending
	c.keyAlgorithm = cmp.Or(r.KeyAlgorithm, defaultKey)
	c.options = options{cmp.Or(r.Options.CertificateTransparencyLoggingPreference, "ENABLED"), cmp.Or(r.Options.Export, "DISABLED")}
	return arnResult{c.arn}, nil
}

func (s *Service) importCertificate(r *request) (any, *refusal) {
	pair, err := tls.X509KeyPair(r.Certificate, r.PrivateKey)
	if err != nil {
		return nil, refuse(invalidInput, "The certificate and private key are not a valid PEM-encoded pair.")
	}
	leaf := pair.Leaf
	names, algorithm := distinct(leaf.Subject.CommonName, leaf.DNSNames), keyAlgorithm(leaf)
	switch {
	case len(names) == 0 || algorithm == "":
		return nil, refuse(invalidInput, "The certificate must name a domain and have an RSA or ECDSA key.")
	case r.now.After(leaf.NotAfter):
		return nil, refuse(invalidInput, "The certificate has expired.")
	}
	c, action, refused := s.importInto(r)
	if refused != nil {
		return nil, refused
	}
	c.names, c.keyAlgorithm, c.settled = names, algorithm, issued
	c.notBefore, c.notAfter, c.issuer = leaf.NotBefore, leaf.NotAfter, leaf.Issuer.CommonName
	c.options = options{CertificateTransparencyLoggingPreference: "DISABLED"}
	s.announce(c, action, r.now)
	return arnResult{c.arn}, nil
}

// importInto returns the certificate that an import fills, and the action of its event.
func (s *Service) importInto(r *request) (*certificate, string, *refusal) {
	if r.CertificateArn == "" {
		return s.add(r), "IMPORT", nil
	}
	c, err := s.find(r)
	if err == nil && !c.imported() {
		err = refuse(invalidInput, "Only an imported certificate can be reimported.")
	}
	return c, "REIMPORT", err
}

func keyAlgorithm(leaf *x509.Certificate) string {
	switch key := leaf.PublicKey.(type) {
	case *rsa.PublicKey:
		return fmt.Sprint("RSA_", key.Size()*8)
	case *ecdsa.PublicKey:
		return map[int]string{256: "EC_prime256v1", 384: "EC_secp384r1", 521: "EC_secp521r1"}[key.Params().BitSize]
	}
	return ""
}

// list leaves out, as AWS does, other keys than RSA 2048 unless it is asked for them.
func (s *Service) list(r *request) (any, *refusal) {
	type item struct {
		summary
		SubjectAlternativeNameSummaries []string
		InUse                           bool
	}
	out := struct {
		CertificateSummaryList []item
		NextToken              string `json:",omitempty"`
	}{CertificateSummaryList: []item{}}
	keys := r.Includes.KeyTypes
	if len(keys) == 0 {
		keys = []string{"RSA_1024", defaultKey}
	}
	for _, arn := range slices.Sorted(maps.Keys(s.certificates)) {
		c := s.certificates[arn]
		wanted := len(r.CertificateStatuses) == 0 || slices.Contains(r.CertificateStatuses, c.status(r.now))
		if arn < r.NextToken || c.region != r.region || !c.readable(r.now) || !wanted || !slices.Contains(keys, c.keyAlgorithm) {
			continue
		}
		if len(out.CertificateSummaryList) == min(cmp.Or(r.MaxItems, pageSize), pageSize) {
			out.NextToken = arn
			break
		}
		out.CertificateSummaryList = append(out.CertificateSummaryList, item{c.summary(r.now), c.names, len(c.inUseBy(r.now)) > 0})
	}
	return out, nil
}

func (s *Service) delete(r *request) (any, *refusal) {
	c, err := s.find(r)
	if err != nil {
		return nil, err
	}
	if len(c.inUseBy(r.now)) > 0 {
		return nil, refuse("ResourceInUseException", "Certificate %s in account %s is in use.", c.arn, sim.Account)
	}
	delete(s.certificates, c.arn)
	return struct{}{}, nil
}

type tag struct{ Key, Value string }

func (c *certificate) listTags(*request) any {
	tags := []tag{}
	for key, value := range c.tags {
		tags = append(tags, tag{key, value})
	}
	return struct{ Tags []tag }{tags}
}

func (c *certificate) addTags(r *request) any {
	for _, t := range r.Tags {
		c.tags[t.Key] = t.Value
	}
	return struct{}{}
}

// removeTags removes a tag that is given with a value only if it has that value.
func (c *certificate) removeTags(r *request) any {
	for _, t := range r.Tags {
		if t.Value == "" || t.Value == c.tags[t.Key] {
			delete(c.tags, t.Key)
		}
	}
	return struct{}{}
}
