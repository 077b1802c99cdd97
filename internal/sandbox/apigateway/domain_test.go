package apigateway_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/acm"
	v1 "github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"
	v2 "github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	v2types "github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"
)

var domain = new("api.example.com")

func (g *gateway) certificate(name, status string) *string {
	arn := must(g.acm.RequestCertificate(ctx, &acm.RequestCertificateInput{DomainName: &name})).CertificateArn
	g.equal(g.certs.Settle(*arn, status, false), nil)
	return arn
}

func (g *gateway) regionalDomain(certificate *string) (*v2.CreateDomainNameOutput, error) {
	return g.v2.CreateDomainName(ctx, &v2.CreateDomainNameInput{
		DomainName: domain, DomainNameConfigurations: []v2types.DomainNameConfiguration{{CertificateArn: certificate}},
	})
}

func (g *gateway) domain() *v1.GetDomainNameOutput {
	return must(g.v1.GetDomainName(ctx, &v1.GetDomainNameInput{DomainName: domain}))
}

func (g *gateway) patchDomain(line string) error {
	return errOf(g.v1.UpdateDomainName(ctx, &v1.UpdateDomainNameInput{DomainName: domain, PatchOperations: ops(line)}))
}

func TestDomainNeedsAnIssuedCertificateThatCoversIt(t *testing.T) {
	g := start(t)
	good, pending := g.certificate("*.example.com", "ISSUED"), g.certificate(*domain, "PENDING_VALIDATION")
	for arn, message := range map[*string]string{
		pending:                           "Certificate is not in an ISSUED state",
		g.certificate(*domain, "EXPIRED"): "Certificate is not in an ISSUED state",
		g.certificate("*.api.example.com", "ISSUED"):                   "not covered by the provided certificate",
		new(strings.Replace(*good, "us-east-1", "eu-west-1", 1)):       "Certificate must be in 'us-east-1'.",
		new(strings.Replace(*good, "123456789012", "999999999999", 1)): "must be owned by the account creating the domain",
		new(*good + "0"): "does not exist",
	} {
		g.refused(errOf(g.regionalDomain(arn)), badRequest, message)
	}
	g.refused(errOf(g.v1.CreateDomainName(ctx, &v1.CreateDomainNameInput{DomainName: domain, RegionalCertificateArn: good})),
		badRequest, "A certificate was not provided for the endpoint type EDGE.")
	g.refused(errOf(g.v1.CreateDomainName(ctx, &v1.CreateDomainNameInput{DomainName: domain, CertificateArn: pending})), badRequest, "doesn't exist")
	g.refused(errOf(g.v1.GetDomainName(ctx, &v1.GetDomainNameInput{DomainName: domain})), notFound, "Invalid domain name identifier specified")

	made := must(g.regionalDomain(good)).DomainNameConfigurations[0]
	g.equal([]*string{g.domain().RegionalDomainName, g.domain().RegionalHostedZoneId}, []*string{made.ApiGatewayDomainName, made.HostedZoneId})
	g.refused(errOf(g.regionalDomain(good)), badRequest, "The domain name you provided already exists.")
}

func TestRotationWaitsAndReleasesTheOldCertificateLate(t *testing.T) {
	g := start(t)
	old, next := g.certificate(*domain, "ISSUED"), g.certificate(*domain, "ISSUED")
	must(g.regionalDomain(old))
	g.refused(g.patchDomain("replace /regionalCertificateArn "+*next), badRequest, "being updated")
	g.Advance(2 * time.Second)
	g.refused(g.patchDomain("replace /certificateArn "+*next), badRequest, "Invalid patch path")
	g.equal(g.patchDomain("replace /regionalCertificateArn "+*next), nil)
	g.equal([]any{g.domain().RegionalCertificateArn, g.domain().DomainNameStatus}, []any{next, types.DomainNameStatusUpdating})

	remove := func(arn *string) error {
		return errOf(g.acm.DeleteCertificate(ctx, &acm.DeleteCertificateInput{CertificateArn: arn}))
	}
	g.refused(remove(old), "ResourceInUseException", "in use")
	g.Advance(2 * time.Second)
	g.equal(remove(old), nil)
	g.refused(remove(next), "ResourceInUseException", "in use")
}

func TestEdgeDomainIsManagedByVersion1(t *testing.T) {
	g := startREST(t)
	g.version("", "prod")
	made := must(g.v1.CreateDomainName(ctx, &v1.CreateDomainNameInput{DomainName: domain, CertificateArn: g.certificate(*domain, "ISSUED")}))
	g.equal(*made.DistributionHostedZoneId, "Z2FDTNDATAQYW2")
	g.refused(errOf(g.v2.CreateApiMapping(ctx, &v2.CreateApiMappingInput{DomainName: domain, ApiId: g.id, Stage: new("prod")})), badRequest, "V1 API")
	mapping := &v1.CreateBasePathMappingInput{DomainName: domain, RestApiId: g.id, Stage: new("prod")}
	g.equal(*must(g.v1.CreateBasePathMapping(ctx, mapping)).BasePath, "(none)")
	g.refused(errOf(g.v1.CreateBasePathMapping(ctx, mapping)), conflict, "Base path already exists for this domain name")
	patch := func(line string) error {
		return errOf(g.v1.UpdateBasePathMapping(ctx, &v1.UpdateBasePathMappingInput{DomainName: domain, BasePath: new("(none)"), PatchOperations: ops(line)}))
	}
	g.refused(patch("replace /restApiId "+*g.id), badRequest, "Invalid patch path")
	g.equal(patch("replace /restapiId "+*g.id), nil)
	g.refused(patch("replace /basePath a/b"), badRequest, "multiple levels")
	removeAPI := func() error { return errOf(g.v1.DeleteRestApi(ctx, &v1.DeleteRestApiInput{RestApiId: g.id})) }
	g.refused(removeAPI(), badRequest, *domain)

	g.Advance(2 * time.Second)
	g.equal(g.domain().DomainNameStatus, types.DomainNameStatusAvailable)
	must(g.v1.DeleteDomainName(ctx, &v1.DeleteDomainNameInput{DomainName: domain}))
	g.equal(removeAPI(), nil)
}

func TestAPIMappings(t *testing.T) {
	g := startHTTP(t)
	must(g.regionalDomain(g.certificate(*domain, "ISSUED")))
	create := func(key, stage string) (*v2.CreateApiMappingOutput, error) {
		return g.v2.CreateApiMapping(ctx, &v2.CreateApiMappingInput{DomainName: domain, ApiId: g.id, ApiMappingKey: &key, Stage: &stage})
	}
	g.refused(errOf(create("a", "missing")), badRequest, "Invalid stage identifier")
	g.refused(errOf(create("a b", "$default")), badRequest, "may contain only")
	g.refused(errOf(g.v1.CreateBasePathMapping(ctx, &v1.CreateBasePathMappingInput{DomainName: domain, RestApiId: g.id})), badRequest, "Invalid REST API")
	id := must(create("a/b", "$default")).ApiMappingId
	g.refused(errOf(create("a/b", "$default")), conflict, "already exists")
	g.equal(*must(g.v1.GetBasePathMappings(ctx, &v1.GetBasePathMappingsInput{DomainName: domain})).Items[0].BasePath, "a/b")

	stage := &v2.DeleteStageInput{ApiId: g.id, StageName: new("$default")}
	g.refused(errOf(g.v2.DeleteStage(ctx, stage)), badRequest, "remove all base path mappings")
	must(g.v2.DeleteApiMapping(ctx, &v2.DeleteApiMappingInput{DomainName: domain, ApiMappingId: id}))
	must(g.v2.DeleteStage(ctx, stage))
}
