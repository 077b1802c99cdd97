package sandbox_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/acm"
	"github.com/aws/aws-sdk-go-v2/service/apigateway"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"imprint/internal/sandbox"
	"imprint/internal/sandbox/sandboxtest"
)

type reply struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /path" with pairs of header names and values.
func send(t *testing.T, sb *sandboxtest.Sandbox, route, body string, header ...string) reply {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	r, err := http.NewRequestWithContext(t.Context(), method, sb.URL+path, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	answer, err := http.DefaultClient.Do(r)
	must(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	must(t, err)
	return reply{answer.StatusCode, answer.Header, string(text)}
}

func signedFor(service string) string {
	return "AWS4-HMAC-SHA256 Credential=any/20260101/us-east-1/" + service + "/aws4_request, SignedHeaders=host, Signature=0"
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %s", part, text)
		}
	}
}

func TestStartRefusesBadOptions(t *testing.T) {
	running := start(t, nil, func(o *sandbox.Options) { o.Forward = nil })
	for want, options := range map[string]sandbox.Options{
		"give a loopback address":      {Listen: ":0"},
		"cannot forward s3":            {Forward: map[string]string{"s3": running.URL + "/path"}},
		"choose from dynamodb":         {Forward: map[string]string{"lambda": running.URL}},
		"cannot start a bucket's name": {Prefix: "My Stack"},
		`no function "other"`:          {Functions: []string{"other"}},
		"need a Launch option":         {Functions: oneFunction},
		"install the stack":            {Prefix: running.Stack.Prefix},
	} {
		if sb, err := sandbox.Start(options); err == nil {
			t.Errorf("%+v was accepted", options)
			must(t, sb.Close())
		} else {
			contains(t, err.Error(), want)
		}
	}
	running.Upload("_unharmed", "x")
}

func TestAPrefixIsFreeAndEmptyAfterClose(t *testing.T) {
	first := start(t, nil)
	first.Upload("appconfig/a/b.json", "1")
	first.Upload("appconfig/a/b.json", "2")
	first.Upload("appconfig/a folder/", "")
	must(t, putParameter(t, first, first.Config, "a/b", "1"))
	must(t, first.Close())

	second := sandboxtest.Start(t, sandboxtest.Functions(), func(o *sandbox.Options) { o.Prefix = first.Stack.Prefix })
	equal(t, "parameter", second.Parameter("a/b"), "")
	equal(t, "messages (the test event)", len(second.Drain("appconfig-uploads")), 1)
}

func TestWebPagesAreTurnedAway(t *testing.T) {
	sb := start(t, nil)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Host", "rebound.invalid", 403},
		{"Origin", "https://page.invalid", 403},
		{"Origin", "null", 403},
		{"Sec-Fetch-Site", "cross-site", 403},
		{"Sec-Fetch-Site", "same-site", 403},
		{"Sec-Fetch-Site", "none", 200},
		{"Host", "localhost:1", 200},
	} {
		equal(t, c.header+": "+c.value, send(t, sb, "GET /_sandbox/calls", "", c.header, c.value).status, c.status)
	}
}

func TestAnEmptyBodyGetsItsContinue(t *testing.T) {
	sb := start(t, nil)
	continued := false
	trace := &httptrace.ClientTrace{Got100Continue: func() { continued = true }}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(t.Context(), trace), http.MethodDelete, sb.URL+"/_sandbox/faults", http.NoBody)
	must(t, err)
	request.Header.Set("Expect", "100-continue")
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	if !continued || reply.StatusCode != http.StatusOK {
		t.Errorf("got status %d, after a 100: %v", reply.StatusCode, continued)
	}
}

func TestTheCallerIsInTheSandboxAccount(t *testing.T) {
	sb := start(t, nil)
	identity, err := sts.NewFromConfig(sb.Config).GetCallerIdentity(t.Context(), nil)
	must(t, err)
	equal(t, "account", *identity.Account, "123456789012")
	exports := sb.Exports()
	equal(t, "last export", exports[len(exports)-1], "export AWS_ENDPOINT_URL="+sb.URL)
}

func TestBadRequestsSayWhatToDo(t *testing.T) {
	sb := start(t, nil)
	for _, c := range []struct{ route, body, want string }{
		{"POST /_sandbox/advance", "", "give a whole number"},
		{"POST /_sandbox/advance?seconds=-1", "", "give a whole number"},
		{"POST /_sandbox/advance?seconds=1.5", "", "give a whole number"},
		{"POST /_sandbox/advance?seconds=99999999999", "", "give a whole number"},
		{"POST /_sandbox/faults", `{"operation":"GetItem","fault":"melt"}`, "use throttle, error, drop, conflict, not_found, error_after, stale, lose_reply or crash"},
		{"POST /_sandbox/faults", `{"operation":"PutObject","fault":"not_found"}`, "name one of [GetObject HeadObject]"},
		{"POST /_sandbox/faults", `{"operation":"GetItem","fault":"conflict"}`, "name one of [TransactWriteItems"},
		{"POST /_sandbox/faults", `{"operation":"GetStage","fault":"stale"}`, "name the write"},
		{"POST /_sandbox/faults", `{"fault":"error"}`, "name an AWS operation"},
		{"POST /_sandbox/faults", `{"operation":"GetItem","fault":"error","tims":2}`, "unknown field"},
		{"POST /_sandbox/certificates?arn=x&status=ISSUED&event=maybe", "", "give true or false"},
		{"GET /", "", "sign the request"},
	} {
		r := send(t, sb, c.route, c.body)
		equal(t, c.route, r.status/100, 4)
		contains(t, r.body, c.want)
	}
	contains(t, send(t, sb, "POST /", "", "Authorization", signedFor("ec2")).body, "does not simulate the service ec2")
}

func TestEveryReplyCarriesTheSandboxTime(t *testing.T) {
	sb := start(t, nil)
	equal(t, "status", send(t, sb, "POST /_sandbox/advance?seconds=864000", "").status, 200)
	earliest := time.Now().Add(240 * time.Hour).Truncate(time.Second)
	for _, service := range []string{"s3", "dynamodb", "apigateway", "route53", "unknown"} {
		date, err := http.ParseTime(send(t, sb, "GET /", "", "Authorization", signedFor(service)).header.Get("Date"))
		must(t, err)
		if date.Before(earliest) || date.After(time.Now().Add(240*time.Hour)) {
			t.Errorf("%s is dated %s, want about %s", service, date, earliest)
		}
	}
}

func TestAStageServesItsDeployment(t *testing.T) {
	sb := start(t, nil)
	client := apigateway.NewFromConfig(sb.Config)
	api, err := client.ImportRestApi(t.Context(), &apigateway.ImportRestApiInput{Body: []byte(`{
		"openapi": "3.0.1", "info": {"title": "t", "version": "1"},
		"paths": {"/ping": {"get": {"responses": {"200": {"description": "ok"}}, "x-amazon-apigateway-integration": {
			"type": "mock", "requestTemplates": {"application/json": "{\"statusCode\": 200}"},
			"responses": {"default": {"statusCode": "200", "responseTemplates": {"application/json": "pong"}}}}}}}}`)})
	must(t, err)
	_, err = client.CreateDeployment(t.Context(), &apigateway.CreateDeploymentInput{RestApiId: api.Id, StageName: aws.String("prod")})
	must(t, err)
	status, body := sb.CallStage(*api.Id, "prod", "/ping")
	equal(t, "answer", []any{status, body}, []any{200, "pong"})
}

func TestACertificateIsSettledWithOrWithoutItsEvent(t *testing.T) {
	sb, in := startWithInbox(t, []string{"domain"})
	for suffix, want := range map[string]int{"": 1, "&event=false": 0} {
		cert, err := acm.NewFromConfig(sb.Config).RequestCertificate(t.Context(), &acm.RequestCertificateInput{
			DomainName: aws.String("api.example.com"), ValidationMethod: "DNS",
		})
		must(t, err)
		sb.Advance(5 * time.Second)
		equal(t, "status", send(t, sb, "POST /_sandbox/certificates?status=ISSUED&arn="+*cert.CertificateArn+suffix, "").status, 200)
		sb.Settle()
		equal(t, "events", len(in.with(*cert.CertificateArn)), want)
	}
	var events []struct{ Bus, Source string }
	must(t, json.Unmarshal([]byte(send(t, sb, "GET /_sandbox/events", "").body), &events))
	equal(t, "events", events, []struct{ Bus, Source string }{{"default", "aws.acm"}})
}
