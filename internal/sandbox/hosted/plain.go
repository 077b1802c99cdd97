package hosted

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

var (
	jsonFailures  = wire.Failures{Protocol: wire.JSONError, ThrottleStatus: http.StatusBadRequest, ThrottleCode: "ThrottlingException", FailCode: "InternalServerError"}
	queryFailures = wire.Failures{Protocol: wire.QueryError, ThrottleStatus: http.StatusBadRequest, ThrottleCode: "Throttling", FailCode: "InternalFailure"}
)

// plain is a service that the functions do not use, so its calls need only a name.
type plain struct {
	wire.Failures
	name  string
	serve func(w http.ResponseWriter, r *http.Request, body []byte)
}

func (p plain) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.serve(w, r, wire.Body(r)) }

func (p plain) Describe(r *http.Request, body []byte) sim.Call {
	return wire.Describe(p.name, cmp.Or(wire.Target(r), form(body).Get("Action")))
}

func form(body []byte) url.Values {
	values, _ := url.ParseQuery(string(body))
	return values
}

// SNS delivers to kumo's queues only.
func SNS() sim.Service {
	return plain{queryFailures, "sns", func(w http.ResponseWriter, r *http.Request, body []byte) {
		in := form(body)
		in.Set("Action", cmp.Or(in.Get("Action"), r.URL.Query().Get("Action")))
		r.URL.RawQuery = ""
		switch protocol := in.Get("Protocol"); {
		case in.Get("Action") == "Subscribe" && !slices.Contains([]string{"sqs", "email", "email-json"}, protocol):
			// kumo would deliver these over the network.
			wire.QueryError(w, wire.NotSimulated(fmt.Sprintf("%q subscriptions; subscribe a queue", protocol)))
		case in.Get("Action") == "Publish":
			in.Set("TopicArn", toKumo(in.Get("TopicArn")))
			wire.Record(Kumo("sns"), r, []byte(in.Encode())).Send(w)
		default:
			Kumo("sns").translated(r, []byte(in.Encode())).Send(w)
		}
	}}
}

// STS says who the caller is, and nothing more.
func STS() sim.Service {
	return plain{queryFailures, "sts", func(w http.ResponseWriter, _ *http.Request, body []byte) {
		if action := form(body).Get("Action"); action != "GetCallerIdentity" {
			wire.QueryError(w, wire.NotSimulated("STS's "+action))
			return
		}
		wire.XML(w, http.StatusOK, fmt.Sprintf(`<GetCallerIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><GetCallerIdentityResult>`+
			`<Arn>arn:aws:iam::%[1]s:user/sandbox</Arn><UserId>AIDASANDBOX</UserId><Account>%[1]s</Account>`+
			`</GetCallerIdentityResult></GetCallerIdentityResponse>`, sim.Account))
	}}
}
