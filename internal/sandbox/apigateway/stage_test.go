package apigateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"imprint/internal/sandbox/apigateway"
)

const activeStages = "Active stages pointing to this deployment must be moved or deleted"

func (g *gateway) deleteDeployment(id string) error {
	return errOf(g.v1.DeleteDeployment(ctx, &v1.DeleteDeploymentInput{RestApiId: g.id, DeploymentId: &id}))
}

func (g *gateway) prod() *v1.GetStageOutput {
	return must(g.v1.GetStage(ctx, &v1.GetStageInput{RestApiId: g.id, StageName: new("prod")}))
}

func TestDeploymentRefusals(t *testing.T) {
	g := startREST(t)
	refused := func(in v1.CreateDeploymentInput, message string) {
		t.Helper()
		g.refused(errOf(g.deploy(in)), badRequest, message)
	}
	refused(v1.CreateDeploymentInput{}, "The REST API doesn't contain any methods")
	must(g.overwrite(document(mock("/a", "") + `,"/b":{"get":{}}`)))
	refused(v1.CreateDeploymentInput{}, "No integration defined for method")

	live := g.version("one", "prod")
	canary := &types.DeploymentCanarySettings{}
	refused(v1.CreateDeploymentInput{CanarySettings: canary}, "Non null and non empty stageName must be provided")
	refused(v1.CreateDeploymentInput{CanarySettings: canary, StageName: new("dev")}, "Stage dev must already be created")
	refused(v1.CreateDeploymentInput{StageName: new("a.b")}, "Stage name only allows")
	refused(v1.CreateDeploymentInput{Description: new(strings.Repeat("x", 1025))}, "1024")
	trial := *must(g.deploy(v1.CreateDeploymentInput{CanarySettings: canary, StageName: new("prod")})).Id
	refused(v1.CreateDeploymentInput{StageName: new("prod")}, "Non canary deployment not supported on stage prod because Canary is enabled.")
	g.equal([]string{*g.prod().DeploymentId, *g.prod().CanarySettings.DeploymentId}, []string{live, trial})
	g.refused(g.deleteDeployment(live), badRequest, activeStages)
	g.refused(g.deleteDeployment(trial), badRequest, activeStages)

	g.id = new("missing")
	g.refused(errOf(g.deploy(v1.CreateDeploymentInput{})), conflict, "concurrent modification")
}

func TestStageServesItsSnapshot(t *testing.T) {
	g := startREST(t)
	one, two := g.version("one", "prod"), g.version("two", "")
	g.equal(g.call("GET", "prod/v"), "200 one")
	must(g.patchProd("replace /deploymentId " + two))
	g.equal(g.call("GET", "prod/v"), "200 two")
	g.equal(g.serve("GET", "prod/v").Header().Get(apigateway.DeploymentHeader), two)

	must(g.overwrite(document(mock("/other", ""))))
	d := must(g.v1.UpdateDeployment(ctx, &v1.UpdateDeploymentInput{RestApiId: g.id, DeploymentId: &one, PatchOperations: ops("replace /description first")}))
	g.equal([]any{*d.Description, len(d.ApiSummary)}, []any{"first", 0})
	summary := must(g.v1.GetDeployment(ctx, &v1.GetDeploymentInput{RestApiId: g.id, DeploymentId: &one, Embed: []string{"apisummary"}})).ApiSummary
	g.equal(*summary["/v"]["GET"].AuthorizationType, "NONE")
	g.equal(g.deleteDeployment(one), nil)
	g.refused(g.deleteDeployment(one), notFound, "Invalid Deployment identifier")
	g.refused(errOf(g.patchProd("replace /deploymentId "+one)), badRequest, "Deployment id does not exist")
}

func TestDeploymentsComeInSmallPagesAndNotByAge(t *testing.T) {
	g := startREST(t)
	var made, listed []string
	for range 30 {
		made = append(made, g.version("", ""))
	}
	var sizes []int
	for pages := v1.NewGetDeploymentsPaginator(g.v1, &v1.GetDeploymentsInput{RestApiId: g.id, Limit: new(int32(500))}); pages.HasMorePages(); {
		items := must(pages.NextPage(ctx)).Items
		sizes = append(sizes, len(items))
		for _, d := range items {
			listed = append(listed, *d.Id)
		}
	}
	g.equal(sizes, []int{25, 5})
	g.equal(listed, slices.Sorted(slices.Values(made)))
	g.refused(errOf(g.v1.GetDeployments(ctx, &v1.GetDeploymentsInput{RestApiId: g.id, Limit: new(int32(501))})), badRequest, "limit")
}

func TestCanary(t *testing.T) {
	g := startREST(t)
	one, two := g.version("one $stageVariables.a", "prod"), g.version("two ${stageVariables.a}", "")
	promote := []string{"copy /deploymentId /canarySettings/deploymentId", "copy /variables /canarySettings/stageVariableOverrides"}
	g.refused(errOf(g.patchProd(promote...)), badRequest, "Promotion not available. Canary does not exist.")
	g.refused(errOf(g.patchProd("remove /canarySettings")), badRequest, "Canary does not exist")
	g.refused(errOf(g.patchProd("add /canarySettings/deploymentId "+two)), badRequest, "Invalid add operation with path: /canarySettings/deploymentId")
	g.refused(errOf(g.patchProd("replace /canarySettings/deploymentId nope")), badRequest, "Deployment id does not exist")
	g.refused(errOf(g.patchProd("replace /canarySettings/percentTraffic 101")), badRequest, "percent")
	g.equal(g.prod().CanarySettings == nil, true)

	g.equal(*must(g.patchProd("replace /canarySettings/percentTraffic 50.0")).CanarySettings.DeploymentId, one)
	must(g.patchProd("replace /canarySettings/deploymentId "+two, "replace /variables/a old", "replace /variables/b kept",
		"replace /canarySettings/stageVariableOverrides/a new"))
	seen := map[string]bool{}
	for range 100 {
		seen[g.call("GET", "prod/v")] = true
	}
	g.equal(seen, map[string]bool{"200 one old": true, "200 two new": true})
	g.equal(must(g.patchProd("replace /deploymentId "+two)).CanarySettings.PercentTraffic, 50.0)
	must(g.patchProd("replace /deploymentId " + one))

	st := must(g.patchProd(append(promote, "replace /canarySettings/percentTraffic 0.0")...))
	g.equal([]any{*st.DeploymentId, st.Variables, st.CanarySettings != nil}, []any{two, map[string]string{"a": "new", "b": "kept"}, true})
	must(g.patchProd("remove /canarySettings", "replace /deploymentId "+one))
	g.equal(g.call("GET", "prod/v"), "200 one new")
}

func TestStagePatches(t *testing.T) {
	g := startREST(t)
	g.version("", "prod")
	must(g.patchProd("replace /*/*/throttling/rateLimit 7.5", "replace /~1v/GET/logging/loglevel INFO", "replace /tracingEnabled true",
		"replace /accessLogSettings/format $context.requestId", "replace /variables/a 1"))
	must(g.deploy(v1.CreateDeploymentInput{StageName: new("prod"), Variables: map[string]string{"b": "2"}}))
	st := g.prod()
	g.equal([]any{st.MethodSettings["*/*"].ThrottlingRateLimit, *st.MethodSettings["~1v/GET"].LoggingLevel, st.TracingEnabled, *st.AccessLogSettings.Format, st.Variables},
		[]any{7.5, "INFO", true, "$context.requestId", map[string]string{"b": "2"}})
	removed := must(g.patchProd("remove /*/*", "remove /accessLogSettings", "remove /variables/b"))
	g.equal([]any{len(removed.MethodSettings), removed.AccessLogSettings == nil, len(removed.Variables)}, []any{1, true, 0})

	g.refused(errOf(g.patchProd("replace /variables/a two words")), badRequest, "Invalid stage variable value")
	g.refused(errOf(g.patchProd("replace /description half", "replace /tags/x y")), badRequest, "Invalid method setting path: /tags/x. Must be one of: [")
	g.equal(*g.prod().Description, "half")
}

func TestStageQuotaIsNotThrottling(t *testing.T) {
	g := startREST(t)
	id := g.version("", "")
	create := func(name string) error {
		return errOf(g.v1.CreateStage(ctx, &v1.CreateStageInput{RestApiId: g.id, StageName: &name, DeploymentId: &id}))
	}
	for i := range 10 {
		g.equal(create(fmt.Sprint("s", i)), nil)
	}
	g.refused(create("s0"), conflict, "Stage already exists")
	g.refused(create("more"), "LimitExceededException", "Stages")
	g.equal(len(must(g.v1.GetStages(ctx, &v1.GetStagesInput{RestApiId: g.id})).Item), 10)
}

func TestCacheOutlivesAReleaseUntilFlushed(t *testing.T) {
	g := startREST(t)
	g.version("one", "prod")
	flush := func() error {
		return errOf(g.v1.FlushStageCache(ctx, &v1.FlushStageCacheInput{RestApiId: g.id, StageName: new("prod")}))
	}
	g.refused(flush(), badRequest, "no cache")
	g.equal(must(g.patchProd("replace /cacheClusterEnabled true")).CacheClusterStatus, types.CacheClusterStatusCreateInProgress)
	g.Advance(2 * time.Second)
	g.equal(g.call("GET", "prod/v"), "200 one")
	g.version("two", "prod")
	g.equal(g.call("GET", "prod/v"), "200 one")
	g.equal(flush(), nil)
	g.equal(g.call("GET", "prod/v"), "200 two")
	g.version("three", "prod")
	g.Advance(300 * time.Second)
	g.equal(g.call("GET", "prod/v"), "200 three")
}

func TestRESTRouting(t *testing.T) {
	const unknown = `403 {"message":"Missing Authentication Token"}`
	g := startREST(t)
	must(g.overwrite(document(strings.Join([]string{
		mock("/", "root"), mock("/u/me", "me"), mock("/u/{id}", "user $input.params('id')"),
		proxy("x-amazon-apigateway-any-method", "/files/{path+}", "files"), mock("/files/index", "index"),
		operation("post", "/silent", `"type":"mock"`),
		operation("post", "/teapot", `"type":"mock","requestTemplates":{"application/json":"{\"statusCode\": 400}"},
			"responses":{"default":{"statusCode":200},"4\\d\\d":{"statusCode":418,"responseTemplates":{"text/plain":"tea"}}}`),
	}, ","))))
	must(g.deploy(v1.CreateDeploymentInput{StageName: new("prod")}))
	for request, want := range map[string]string{
		"GET prod": "200 root", "GET prod/u/me": "200 me", "GET prod/u/7/": "200 user 7", "GET prod/files/index": "200 index",
		"PUT prod/files/a/b": echo("files"), "PUT prod/files/index": echo("files"), "POST prod/teapot": "418 tea",
		"GET prod/files": unknown, "POST prod/u/7": unknown, "GET prod/u/7/x": unknown,
		"POST prod/silent": `500 {"message":"Internal server error"}`, "GET dev/u/me": `403 {"message":"Forbidden"}`,
	} {
		method, path, _ := strings.Cut(request, " ")
		g.equal(request+": "+g.call(method, path), request+": "+want)
	}
}
