package hosted

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

// SSM is Parameter Store.
type SSM struct {
	wire.Failures
	backend Backend
	quota   int

	mu sync.Mutex
	// standard has the names that count towards the quota.
	standard map[string]bool
}

// maxParameters is how many standard parameters an account may have in a region.
const maxParameters = 10_000

// NewSSM returns the front. Others is how much of the quota is taken already.
func NewSSM(backend Backend, others int) *SSM {
	return &SSM{Failures: jsonFailures, backend: backend, quota: maxParameters - others, standard: map[string]bool{}}
}

type parameterInput struct {
	Name, Path, Value, Tier string
	Names                   []string
	Overwrite               bool
	Tags                    []json.RawMessage
}

func parameterARN(name string) string {
	if strings.HasPrefix(name, "arn:") {
		return name
	}
	return wire.ARN("ssm", "parameter/"+strings.TrimPrefix(name, "/"))
}

// byName spells the ARNs in a read as names, which are all that a backend knows.
// The ARN of a name that has no hierarchy gains a slash, which the name loses again.
func byName(body []byte) []byte {
	start := `"` + regexp.QuoteMeta(wire.ARN("ssm", "parameter"))
	return regexp.MustCompile(start+`(?:/([^/"]+")|(/[^"]+"))`).ReplaceAll(body, []byte(`"$1$2`))
}

// withInvalid gives a reply the empty list of InvalidParameters that kumo leaves out.
func withInvalid(body []byte) []byte {
	var reply map[string]json.RawMessage
	if json.Unmarshal(body, &reply) != nil || reply["InvalidParameters"] != nil {
		return body
	}
	reply["InvalidParameters"] = []byte("[]")
	body, _ = json.Marshal(reply) // It was just decoded.
	return body
}

// Describe implements sim.Service.
func (s *SSM) Describe(r *http.Request, body []byte) sim.Call {
	var in parameterInput
	_ = json.Unmarshal(body, &in)
	var resources []string
	for _, name := range append(in.Names, in.Name, in.Path) {
		if name != "" {
			resources = append(resources, parameterARN(name))
		}
	}
	call := wire.Describe("ssm", wire.Target(r), resources...)
	switch call.Operation {
	case "PutParameter", "DeleteParameter", "DeleteParameters":
		call.Limits = []sim.Limit{{Name: call.Operation, Every: time.Second / 3, Burst: 3}}
	case "GetParameter", "GetParameters", "GetParametersByPath":
		call.Limits = []sim.Limit{{Name: "reads", Every: time.Second / 40, Burst: 40}}
	}
	return call
}

// kumoParameterARN cannot match inside a value, where the quotes would be escaped.
var kumoParameterARN = regexp.MustCompile(`"ARN":"arn:aws:ssm:[a-z0-9-]+:` + kumoAccount + `:`)

func (s *SSM) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := wire.Body(r)
	var in parameterInput
	_ = json.Unmarshal(body, &in)
	operation := wire.Target(r)
	if err := in.check(operation); err != nil {
		wire.JSONError(w, err)
		return
	}
	if strings.HasPrefix(operation, "GetParameter") && bytes.Contains(body, []byte(`"arn:`)) {
		body = byName(body)
	}
	reply, err := s.serve(r, body, in)
	if err != nil {
		wire.JSONError(w, err)
		return
	}
	reply.Body = kumoParameterARN.ReplaceAllLiteral(reply.Body, []byte(`"ARN":"`+wire.ARN("ssm", "")))
	if reply.OK() && takesNames(operation) {
		reply.Body = withInvalid(reply.Body)
	}
	reply.Send(w)
}

// serve keeps count of the standard parameters.
func (s *SSM) serve(r *http.Request, body []byte, in parameterInput) (*wire.Reply, *wire.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	operation := wire.Target(r)
	counts := operation == "PutParameter" && in.isStandard()
	if counts && !s.standard[in.Name] && len(s.standard) >= s.quota {
		return nil, wire.Refuse("ParameterLimitExceeded",
			"You have reached the maximum number of standard parameters for this AWS account and Region (%d).", maxParameters)
	}
	reply := wire.Record(s.backend, r, body)
	switch {
	case !reply.OK():
	case counts:
		s.standard[in.Name] = true
	case operation == "PutParameter", strings.HasPrefix(operation, "DeleteParameter"):
		for _, name := range append(in.Names, in.Name) {
			delete(s.standard, name)
		}
	}
	return reply, nil
}

func takesNames(operation string) bool {
	return operation == "GetParameters" || operation == "DeleteParameters"
}

func (in parameterInput) isStandard() bool { return in.Tier == "" || in.Tier == "Standard" }

var (
	parameterName = regexp.MustCompile(`^([\w.-]+|(/[\w.-]+)+)$`)
	reservedName  = regexp.MustCompile(`(?i)^/?(aws|ssm)`)
)

func (in parameterInput) check(operation string) *wire.Error {
	const invalid = "ValidationException"
	if takesNames(operation) && (len(in.Names) == 0 || len(in.Names) > 10) {
		return wire.Refuse(invalid, "Names must have 1 to 10 members")
	}
	limit := 4096
	if !in.isStandard() {
		limit = 8192
	}
	switch {
	case operation != "PutParameter":
	case !parameterName.MatchString(in.Name) || reservedName.MatchString(in.Name) || len(parameterARN(in.Name)) > 1011:
		return wire.Refuse(invalid, `Parameter name: it must be a path of letters, numbers and .-_ that is at most 1011 characters as an ARN and is not prefixed with "aws" or "ssm"`)
	case strings.Count(in.Name, "/") > 15:
		return wire.Refuse("HierarchyLevelLimitExceededException", "A parameter hierarchy can have at most 15 levels.")
	case in.Value == "" || len(in.Value) > limit:
		return wire.Refuse(invalid, "Parameter value must have 1 to %d characters in this tier.", limit)
	case strings.Contains(in.Value, "{{"):
		return wire.Refuse(invalid, `Parameter value can't nest another parameter. Do not use "{{}}" in the value.`)
	case in.Overwrite && len(in.Tags) > 0:
		return wire.Refuse(invalid, "Invalid request: tags and overwrite can't be used together.")
	}
	return nil
}
