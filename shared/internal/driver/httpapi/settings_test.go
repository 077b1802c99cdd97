package httpapi_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2"
	"github.com/aws/aws-sdk-go-v2/service/apigatewayv2/types"

	"imprint/internal/sandbox/simtest"
	"imprint/shared/contract"
)

// configured has every setting away from its default.
func configured() apigatewayv2.CreateApiInput {
	return apigatewayv2.CreateApiInput{
		Description: aws.String("From outside"), Version: aws.String("v1"), DisableExecuteApiEndpoint: aws.Bool(true),
		IpAddressType: types.IpAddressTypeDualstack, Tags: map[string]string{"team": "shop", "flag": ""},
		CorsConfiguration: &types.Cors{
			AllowOrigins: []string{"https://b.example.com", "https://a.example.com"}, AllowHeaders: []string{"x-token"},
			AllowCredentials: aws.Bool(true), MaxAge: aws.Int32(60),
		},
	}
}

const declaring = `x-amazon-apigateway-cors: {allowOrigins: ["https://document.example.com"], allowHeaders: [X-Other]}
tags: [{name: team, x-amazon-apigateway-tag-value: web}, {name: tier, x-amazon-apigateway-tag-value: gold}]
servers: [{url: /, x-amazon-apigateway-endpoint-configuration: {disableExecuteApiEndpoint: false}}]`

func (r rig) settings() string {
	api := r.api()
	api.Warnings, api.ImportInfo = nil, nil
	return string(simtest.Must(json.MarshalIndent(api, "", " ")))
}

// importInstead has the next import carry another document, and answer or not.
func (r rig) importInstead(text string, answer bool) {
	r.Intercept("ReimportApi", func(w http.ResponseWriter, request *http.Request) {
		body := simtest.Must(json.Marshal(map[string]string{"body": strings.NewReplacer("From the document", "orders", "description: About it, ", "").Replace(text)}))
		request.Body = io.NopCloser(strings.NewReader(string(body)))
		if answer {
			r.Service().ServeHTTP(w, request)
			return
		}
		r.Service().ServeHTTP(httptest.NewRecorder(), request)
		panic(http.ErrAbortHandler)
	})
}

func TestADeclaredSettingWinsUntilItIsDropped(t *testing.T) {
	r := startWith(t, configured())
	want, fingerprint := r.settings(), r.Inspect(nil)
	r.Publish(strings.Replace(spec(declaring, "/a"), "version: v1", "version: v2", 1))
	api := r.api()
	r.Equal([]any{*api.Name, *api.Description, *api.Version, *api.DisableExecuteApiEndpoint, api.CorsConfiguration.AllowOrigins, api.Tags},
		[]any{"orders", "From outside", "v2", false, []string{"https://document.example.com"}, map[string]string{"team": "web", "tier": "gold", "flag": ""}})
	r.Equal(r.Inspect(nil), fingerprint)

	r.Publish(spec("", "/a"))
	r.Equal(r.settings(), want)
	r.Equal(r.Inspect(nil), fingerprint)

	r.update(apigatewayv2.UpdateApiInput{CorsConfiguration: &types.Cors{AllowOrigins: []string{"*"}}})
	r.Equal(r.Inspect(nil) != fingerprint, true)
}

func TestSettingsThatAnImportDropsArePatched(t *testing.T) {
	r := startWith(t, configured())
	want := r.settings()
	r.importInstead(spec("", "/a"), true)
	r.Publish(spec("", "/a"))
	r.Equal(r.settings(), want)
}

func TestDroppedSettingsThatAnImportKeepsAreRemoved(t *testing.T) {
	r := start(t)
	r.Publish(spec(declaring, "/a"))
	r.importInstead(spec(declaring, "/a"), true)
	r.Publish(spec("", "/a"))
	if api := r.api(); api.CorsConfiguration != nil || len(api.Tags) > 0 {
		t.Errorf("got CORS %+v and the tags %v, want none", api.CorsConfiguration, api.Tags)
	}
}

func TestRepair(t *testing.T) {
	for way, interrupt := range map[string]func(rig){
		"never ran": func(r rig) { r.Refuse("ReimportApi", http.StatusInternalServerError, "InternalFailure", "") },
		"ran whole": func(r rig) { r.LoseReply("ReimportApi") },
		"ran part":  func(r rig) { r.importInstead(spec("", "/a"), false) },
		"patched in part": func(r rig) {
			r.importInstead(spec("", "/a"), true)
			r.Refuse("TagResource", http.StatusForbidden, "AccessDeniedException", "")
		},
	} {
		t.Run(way, func(t *testing.T) {
			r := startWith(t, configured())
			r.update(apigatewayv2.UpdateApiInput{Description: aws.String("Newer")})
			want, fingerprint := r.settings(), r.Inspect(nil)
			r.update(apigatewayv2.UpdateApiInput{Description: aws.String("Older")})

			interrupt(r)
			_, err := r.Import(r.Draft(spec(declaring, "/a")))
			r.Fails(err, contract.Unavailable)
			r.update(apigatewayv2.UpdateApiInput{Description: aws.String("Newer")})
			r.Repair()
			r.Equal(r.Inspect(nil), fingerprint)
			r.Publish(spec("", "/a"))
			r.Equal(r.settings(), want)
		})
	}
}

func TestRevertPutsBackWhatARefusedDocumentSet(t *testing.T) {
	cors := func(origin string) string { return `x-amazon-apigateway-cors: {allowOrigins: ["` + origin + `"]}` }
	r := startWith(t, apigatewayv2.CreateApiInput{CorsConfiguration: &types.Cors{AllowOrigins: []string{"https://own.example"}}})
	r.Publish(spec(cors("https://first.example"), "/a"))

	refused := r.Draft(spec(cors("*"), "/a"))
	r.Inspect(&refused)
	_, _, err := r.Driver.Import(t.Context(), r.Target, refused, r.Memory)
	r.OK(err)
	r.update(apigatewayv2.UpdateApiInput{Description: new("written meanwhile")})
	r.Memory, err = r.Driver.Revert(t.Context(), r.Target, r.Memory)
	r.OK(err)
	r.Equal(r.api().CorsConfiguration.AllowOrigins, []string{"https://first.example"})
	r.Equal(*r.api().Description, "written meanwhile")

	r.Publish(spec("", "/a"))
	r.Equal(r.api().CorsConfiguration.AllowOrigins, []string{"https://own.example"})
}
