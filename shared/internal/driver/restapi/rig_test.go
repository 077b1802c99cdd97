package restapi_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/apigateway/types"

	"imprint/internal/sandbox/simtest"
	"imprint/shared/internal/driver/gateway/gatewaytest"
	"imprint/shared/internal/driver/restapi"
)

var spec = gatewaytest.Spec

// rig has an API named orders, and a client for changes from outside.
type rig struct {
	*gatewaytest.Rig
	client *apigateway.Client
	id     *string
}

func start(t *testing.T) rig {
	return startWith(t, apigateway.CreateRestApiInput{})
}

func startWith(t *testing.T, api apigateway.CreateRestApiInput) rig {
	r := rig{Rig: gatewaytest.Start(t)}
	r.client, r.Driver = apigateway.NewFromConfig(r.Config), restapi.New(r.Tuned(), gatewaytest.Stack())
	api.Name = aws.String("orders")
	r.id = simtest.Must(r.client.CreateRestApi(t.Context(), &api)).Id
	r.Target = simtest.Must(r.Driver.Resolve(t.Context(), []string{*r.id}))
	return r
}

func (r rig) api() *apigateway.GetRestApiOutput {
	return simtest.Must(r.client.GetRestApi(r.T.Context(), &apigateway.GetRestApiInput{RestApiId: r.id}))
}

// replacing makes patch operations of paths and values in turn.
func replacing(pairs ...string) []types.PatchOperation {
	var operations []types.PatchOperation
	for i := 0; i < len(pairs); i += 2 {
		operations = append(operations, types.PatchOperation{Op: types.OpReplace, Path: &pairs[i], Value: &pairs[i+1]})
	}
	return operations
}

// patch changes the API from outside, at a time when it is not UPDATING.
func (r rig) patch(pairs ...string) {
	r.Settle()
	defer r.Settle()
	simtest.Must(r.client.UpdateRestApi(r.T.Context(), &apigateway.UpdateRestApiInput{RestApiId: r.id, PatchOperations: replacing(pairs...)}))
}

func (r rig) patchStage(name string, pairs ...string) *apigateway.UpdateStageOutput {
	return simtest.Must(r.client.UpdateStage(r.T.Context(), &apigateway.UpdateStageInput{RestApiId: r.id, StageName: &name, PatchOperations: replacing(pairs...)}))
}
