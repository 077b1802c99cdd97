package acm_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/acm"
	"github.com/aws/aws-sdk-go-v2/service/acm/types"

	"imprint/internal/sandbox/acm"
	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/simtest"
)

const notFound = "ResourceNotFoundException"

var ctx = context.Background()

// manager is the simulator, its client, and a world that keeps events.
type manager struct {
	*simtest.Server
	*sdk.Client
	t      *testing.T
	certs  *acm.Service
	events chan sim.Event
}

func (m *manager) Emit(e sim.Event) { m.events <- e }

func start(t *testing.T) *manager {
	m := &manager{t: t, events: make(chan sim.Event, 10)}
	m.certs = acm.New(m)
	m.Server = simtest.Start(t, func(sim.World) *acm.Service { return m.certs })
	m.Client = sdk.NewFromConfig(m.Config)
	return m
}

func (m *manager) request(options ...func(*sdk.Options)) *string {
	return simtest.Must(m.RequestCertificate(ctx, &sdk.RequestCertificateInput{
		DomainName: new("example.com"), SubjectAlternativeNames: []string{"*.example.com"}, ValidationMethod: "DNS",
	}, options...)).CertificateArn
}

func (m *manager) describe(arn *string, options ...func(*sdk.Options)) (*types.CertificateDetail, error) {
	out, err := m.DescribeCertificate(ctx, &sdk.DescribeCertificateInput{CertificateArn: arn}, options...)
	if err != nil {
		return nil, err
	}
	return out.Certificate, nil
}

func (m *manager) wantStatus(arn *string, want types.CertificateStatus) {
	m.t.Helper()
	if got := simtest.Must(m.describe(arn)).Status; got != want {
		m.t.Errorf("status is %s, want %s", got, want)
	}
}

func (m *manager) settle(arn *string, status string, emit bool) {
	m.t.Helper()
	if err := m.certs.Settle(*arn, status, emit); err != nil {
		m.t.Fatal(err)
	}
}

func TestNewCertificateAppearsInStepsAndTimesOut(t *testing.T) {
	m := start(t)
	arn := m.request()
	_, err := m.describe(arn)
	simtest.Refused(t, err, notFound, *arn)
	m.Advance(time.Second)
	if r := simtest.Must(m.describe(arn)).DomainValidationOptions[0].ResourceRecord; r != nil {
		t.Errorf("the record came with the certificate: %v", r)
	}
	m.Advance(time.Second)
	names := simtest.Must(m.describe(arn)).DomainValidationOptions
	if base, wild := *names[0].ResourceRecord.Name, *names[1].ResourceRecord.Name; base != wild || !strings.HasSuffix(base, ".example.com.") {
		t.Errorf("records are %s and %s, want one under example.com", base, wild)
	}
	m.Advance(71 * time.Hour)
	m.wantStatus(arn, "PENDING_VALIDATION")
	m.Advance(time.Hour)
	m.wantStatus(arn, "VALIDATION_TIMED_OUT")
}

func TestOnlyIssuingSendsAnEvent(t *testing.T) {
	m := start(t)
	failed, lost, issued := m.request(), m.request(), m.request()
	m.Advance(time.Second)
	m.settle(failed, "FAILED", true)
	m.settle(lost, "ISSUED", false)
	m.settle(issued, "ISSUED", true)
	if len(m.events) != 1 {
		t.Fatalf("got %d events, want 1", len(m.events))
	}
	if e := <-m.events; e.DetailType != "ACM Certificate Available" || e.Resources[0] != *issued || strings.Contains(string(e.Detail), "arn:") {
		t.Errorf("got %+v, want the ARN in the resources alone", e)
	}
	m.wantStatus(failed, "FAILED")
	m.wantStatus(lost, "ISSUED")
	if c := simtest.Must(m.describe(issued)); *c.Issuer != "Amazon" || len(*c.Serial) != 47 || len(c.KeyUsages) != 2 {
		t.Errorf("issuer, serial and key usages are %s, %s and %v", *c.Issuer, *c.Serial, c.KeyUsages)
	}
	m.Advance(396 * 24 * time.Hour)
	m.wantStatus(issued, "EXPIRED")
	if m.certs.Settle(*issued, "DONE", true) == nil || m.certs.Settle("nothing", "ISSUED", true) == nil {
		t.Error("Settle took an unknown status or certificate")
	}
}

func TestCertificateLivesInTheRegionOfItsRequest(t *testing.T) {
	m := start(t)
	ireland := func(o *sdk.Options) { o.Region = "eu-west-1" }
	arn := m.request(ireland)
	m.Advance(time.Second)
	if got := *simtest.Must(m.describe(arn, ireland)).CertificateArn; !strings.Contains(got, ":eu-west-1:") {
		t.Errorf("ARN is %s", got)
	}
	_, err := m.describe(arn)
	simtest.Refused(t, err, notFound, "")
}

func TestImportedCertificateIsIssuedAndHiddenFromAPlainList(t *testing.T) {
	m := start(t)
	key := simtest.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{"example.com"}, NotAfter: m.Now().Add(time.Hour)}
	in := &sdk.ImportCertificateInput{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: simtest.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))}),
		PrivateKey:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: simtest.Must(x509.MarshalPKCS8PrivateKey(key))}),
	}
	arn := simtest.Must(m.ImportCertificate(ctx, in)).CertificateArn
	if c := simtest.Must(m.describe(arn)); c.Status != "ISSUED" || c.DomainValidationOptions[0].ValidationStatus != "" {
		t.Errorf("got %+v, want ISSUED with no validation status", c)
	}
	if list := simtest.Must(m.ListCertificates(ctx, &sdk.ListCertificatesInput{})).CertificateSummaryList; len(list) != 0 {
		t.Errorf("listed an ECDSA certificate unasked: %v", list)
	}
	m.Advance(2 * time.Hour)
	m.wantStatus(arn, "EXPIRED")
	_, err := m.ImportCertificate(ctx, in)
	simtest.Refused(t, err, "ValidationException", "expired")
}

func TestListIsPaged(t *testing.T) {
	m := start(t)
	for range 12 {
		m.request()
	}
	m.Advance(time.Second)
	first := simtest.Must(m.ListCertificates(ctx, &sdk.ListCertificatesInput{}))
	second := simtest.Must(m.ListCertificates(ctx, &sdk.ListCertificatesInput{NextToken: first.NextToken}))
	if a, b := len(first.CertificateSummaryList), len(second.CertificateSummaryList); a != 10 || b != 2 || second.NextToken != nil {
		t.Errorf("pages of %d and %d, want 10 and 2", a, b)
	}
}

func TestTagsAndDelete(t *testing.T) {
	m := start(t)
	arn := m.request()
	m.Advance(time.Second)
	tags := []types.Tag{{Key: new("a"), Value: new("1")}, {Key: new("b"), Value: new("2")}}
	simtest.Must(m.AddTagsToCertificate(ctx, &sdk.AddTagsToCertificateInput{CertificateArn: arn, Tags: tags}))
	simtest.Must(m.RemoveTagsFromCertificate(ctx, &sdk.RemoveTagsFromCertificateInput{CertificateArn: arn, Tags: tags[:1]}))
	if got := simtest.Must(m.ListTagsForCertificate(ctx, &sdk.ListTagsForCertificateInput{CertificateArn: arn})).Tags; len(got) != 1 || *got[0].Key != "b" {
		t.Errorf("tags are %v, want b alone", got)
	}
	m.Calls()
	simtest.Must(m.DeleteCertificate(ctx, &sdk.DeleteCertificateInput{CertificateArn: arn}))
	if call := m.Calls()[0]; !call.Write || call.Needs[0] != (sim.Permission{Action: "acm:DeleteCertificate", Resource: *arn}) {
		t.Errorf("described as %+v", call)
	}
	_, err := m.describe(arn)
	simtest.Refused(t, err, notFound, "")
}
