package httpapi_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"imprint/internal/sandbox/simtest"
	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/driver/gateway/gatewaytest"
	"imprint/shared/internal/driver/httpapi"
)

func TestCallsOfAPublish(t *testing.T) {
	r := startWith(t, configured())
	r.Release(*r.id, "$default", spec("", "/a"), false)
	r.Calls()

	r.Release(*r.id, "$default", spec("", "/b"), false)
	r.Equal(r.Operations(), "GetApi GetStages GetApi ReimportApi CreateDeployment GetDeployment UpdateStage GetStages")
	r.Release(*r.id, "$default", spec("", "/b"), true)
	r.Equal(r.Operations(), "GetApi GetStages GetApi")
}

func TestAWebSocketAPIIsNotFound(t *testing.T) {
	r := start(t)
	socket := simtest.Must(r.client.CreateApi(t.Context(), &apigatewayv2.CreateApiInput{
		Name: aws.String("orders"), ProtocolType: types.ProtocolTypeWebsocket, RouteSelectionExpression: aws.String("$request.body.action"),
	}))
	_, err := r.Driver.Resolve(t.Context(), []string{*socket.ApiId})
	r.Fails(err, contract.NotFound)
	r.Equal(simtest.Must(r.Driver.Resolve(t.Context(), []string{"orders"})), r.Target)
}

func TestAMoveChangesOnlyTheDeployment(t *testing.T) {
	r := start(t)
	r.createStage("$default", false)
	empty := r.Stage("$default")
	empty.Handle = nil
	r.Equal(empty, driver.Channel{ID: "$default", Name: "$default", Exists: true, Immediate: true})
	r.Equal(len(simtest.Must(r.Driver.Channels(t.Context(), r.Target))), 0)

	r.Release(*r.id, "$default", spec("", "/old"), false)
	id := r.Publish(spec("", "/new"))
	r.Equal([]int{r.Get("$default", "/old"), r.Get("$default", "/new")}, []int{200, 404})
	r.Calls()
	r.OK(r.Move("$default", driver.Move{Version: id}))
	r.Equal(r.Operations(), "GetStages UpdateStage")
	r.Equal([]int{r.Get("$default", "/old"), r.Get("$default", "/new")}, []int{404, 200})
	stage := simtest.Must(r.client.GetStage(t.Context(), &apigatewayv2.GetStageInput{ApiId: r.id, StageName: aws.String("$default")}))
	r.Equal(stage.StageVariables, map[string]string{"colour": "blue"})

	r.Fails(r.Move("$default", driver.Move{Version: "gone00"}), contract.NotFound, "gone00")
	r.Fails(r.Move("$default", driver.Move{Version: id, Canary: true, Percent: 10}), contract.InvalidRequest, "canar")
}

func TestAutoDeployIsRefusedBeforeAnyWrite(t *testing.T) {
	r := start(t)
	id := r.Publish(spec("", "/a"))
	for i := range 9 {
		r.createStage(fmt.Sprint("manual", i), false)
	}
	r.createStage("zeta", true)
	changed, same, snapshot := r.Draft(spec("", "/b")), r.Draft(spec("", "/a")), driver.Draft{Document: r.Snapshot(), Snapshot: true}
	r.Calls()

	_, _, err := r.Driver.Inspect(t.Context(), r.Target, &changed, r.Memory)
	r.Fails(err, contract.Conflict, "stage zeta", "--no-auto-deploy")
	same.Channel = r.Stage("not-yet-created")
	_, _, err = r.Driver.Inspect(t.Context(), r.Target, &same, r.Memory)
	r.Fails(err, contract.Conflict, "stage zeta")
	r.Fails(r.Driver.Vet(t.Context(), r.Target, r.Stage("zeta"), nil, r.Settings), contract.Conflict, "--no-auto-deploy")
	r.Fails(r.Move("zeta", driver.Move{Version: id}), contract.Conflict, "--no-auto-deploy")

	r.Inspect(nil)
	r.Inspect(&snapshot)
	r.OK(r.Driver.Vet(t.Context(), r.Target, r.Stage("manual0"), nil, r.Settings))
	for _, call := range r.Calls() {
		if call.Write {
			t.Errorf("%s was called", call.Operation)
		}
	}
}

func TestAQuickCreatedStageGetsAdviceThatWorks(t *testing.T) {
	r := startWith(t, apigatewayv2.CreateApiInput{Target: new("https://backend.example.com/")})
	err := r.Driver.Vet(t.Context(), r.Target, r.Stage("$default"), nil, r.Settings)
	r.Fails(err, contract.Conflict, "quick create", "without a target")
	r.Equal(strings.Contains(err.Error(), "update-stage"), false)
}

func TestAFailedDeploymentIsNoVersion(t *testing.T) {
	r := start(t)
	d := r.Draft(strings.Replace(spec("", "/a"), `uri: "https://backend.example.com/"`,
		`connectionType: VPC_LINK, connectionId: failed, uri: "arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/a/1/2"`, 1))
	simtest.Must(r.Import(d))
	_, _, err := r.Driver.Create(t.Context(), r.Target, d)
	r.Fails(err, contract.InvalidDocument)

	r.Equal(len(simtest.Must(r.Driver.Versions(t.Context(), r.Target))), 0)
	failed := simtest.Must(r.client.GetDeployments(t.Context(), &apigatewayv2.GetDeploymentsInput{ApiId: r.id})).Items[0]
	_, err = r.Driver.Version(t.Context(), r.Target, *failed.DeploymentId)
	r.Fails(err, contract.NotFound)
}

func TestADeploymentThatOutlastsTheContextIsPending(t *testing.T) {
	r := start(t)
	d := r.Draft(spec("", "/a"))
	simtest.Must(r.Import(d))
	still := httpapi.New(r.Tuned(), gatewaytest.Stack()).Hurry()
	ctx, cancel := context.WithCancel(t.Context())
	r.Intercept("GetDeployment", func(w http.ResponseWriter, request *http.Request) {
		r.Intercept("GetDeployment", func(http.ResponseWriter, *http.Request) { cancel() })
		r.Service().ServeHTTP(w, request)
	})
	_, _, err := still.Create(ctx, r.Target, d)
	r.Fails(err, contract.Unavailable)

	versions := simtest.Must(still.Versions(t.Context(), r.Target))
	if len(versions) != 1 || !versions[0].Pending || versions[0].Mark != d.Mark {
		t.Fatalf("got %+v, want one pending version marked %s", versions, d.Mark)
	}
	r.Equal(simtest.Must(still.Version(t.Context(), r.Target, versions[0].ID)).Pending, true)
	r.Equal(simtest.Must(r.Driver.Version(t.Context(), r.Target, versions[0].ID)).Pending, false)
}

func TestOnlyAThrottledCreateSaysSo(t *testing.T) {
	r := start(t)
	d := r.Draft(spec("", "/a"))
	simtest.Must(r.Import(d))
	for operation, want := range map[string]bool{"CreateDeployment": true, "GetDeployment": false} {
		r.Refuse(operation, http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests")
		_, _, err := r.Driver.Create(t.Context(), r.Target, d)
		r.Fails(err, contract.Unavailable)
		r.Equal(errors.Is(err, driver.ErrThrottled), want)
	}
}

func TestSnapshot(t *testing.T) {
	r := start(t)
	shared := `openapi: 3.0.1
info: {title: Orders, version: "1"}
components:
  x-amazon-apigateway-integrations:
    backend: {type: http_proxy, httpMethod: GET, uri: "https://one.example.com/", payloadFormatVersion: "1.0"}
paths:
  /a: {get: {responses: {}, x-amazon-apigateway-integration: {$ref: "#/components/x-amazon-apigateway-integrations/backend"}}}
  /b: {get: {responses: {}, x-amazon-apigateway-integration: {$ref: "#/components/x-amazon-apigateway-integrations/backend"}}}
`
	r.Publish(shared)
	base := r.Snapshot()
	r.Publish(strings.Replace(shared, "one.example", "two.example", 1))
	changed := r.Snapshot()
	r.Equal(changed.Digest != base.Digest && len(simtest.Must(r.Driver.Diff(r.Target, base, changed))) > 0, true)

	r.Publish(string(base.Body))
	r.update(apigatewayv2.UpdateApiInput{Name: aws.String("renamed"), Version: aws.String("")})
	simtest.Must(r.client.CreateIntegration(t.Context(), &apigatewayv2.CreateIntegrationInput{
		ApiId: r.id, IntegrationType: types.IntegrationTypeHttpProxy, IntegrationMethod: aws.String("GET"),
		IntegrationUri: aws.String("https://unused.example.com/"), PayloadFormatVersion: aws.String("1.0"),
	}))
	r.Equal(string(r.Snapshot().Body), string(base.Body))

	r.update(apigatewayv2.UpdateApiInput{CorsConfiguration: configured().CorsConfiguration})
	r.Equal(r.Snapshot().Digest != base.Digest, true)
}
