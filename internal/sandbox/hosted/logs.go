package hosted

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

// logPolicy is a resource policy of the account, which has a name, or of one log group.
type logPolicy struct {
	Name     string `json:"policyName,omitempty"`
	Resource string `json:"resourceArn,omitempty"`
	Document string `json:"policyDocument"`
	Scope    string `json:"policyScope"`
}

// logPolicies keeps resource policies, which kumo lacks.
type logPolicies struct {
	mu  sync.Mutex
	all []logPolicy
}

// Logs stores log groups and resource policies. The functions' output does not go there.
func Logs() sim.Service {
	policies := &logPolicies{}
	operations := map[string]wire.Operation{
		"PutResourcePolicy":        wire.Typed(policies.put),
		"DescribeResourcePolicies": wire.Typed(policies.describe),
		"DeleteResourcePolicy":     wire.Typed(policies.delete),
	}
	return plain{jsonFailures, "logs", func(w http.ResponseWriter, r *http.Request, body []byte) {
		serve, own := operations[wire.Target(r)]
		if !own {
			Kumo("logs").translated(r, body).Send(w)
			return
		}
		policies.mu.Lock()
		defer policies.mu.Unlock()
		if out, err := serve(func(in any) error { return json.Unmarshal(body, in) }); err != nil {
			wire.JSONError(w, wire.AsError(err))
		} else {
			wire.JSON(w, http.StatusOK, out)
		}
	}}
}

func (p logPolicy) is(other logPolicy) bool {
	return p.Name == other.Name && p.Resource == other.Resource
}

func (s *logPolicies) put(in logPolicy) (any, error) {
	if !json.Valid([]byte(in.Document)) {
		return nil, wire.Refuse("InvalidParameterException", "Error occurred while parsing accessPolicy.")
	}
	if in.Scope = "ACCOUNT"; in.Resource != "" {
		in.Scope = "RESOURCE"
	}
	s.all = append(slices.DeleteFunc(s.all, in.is), in)
	return struct {
		Policy logPolicy `json:"resourcePolicy"`
	}{in}, nil
}

func (s *logPolicies) describe(in logPolicy) (any, error) {
	return struct {
		Policies []logPolicy `json:"resourcePolicies"`
	}{slices.DeleteFunc(append([]logPolicy{}, s.all...), func(p logPolicy) bool { return p.Resource != in.Resource })}, nil
}

func (s *logPolicies) delete(in logPolicy) (any, error) {
	if !slices.ContainsFunc(s.all, in.is) {
		return nil, wire.Refuse("ResourceNotFoundException", "Policy with name [%s] does not exist.", in.Name)
	}
	s.all = slices.DeleteFunc(s.all, in.is)
	return nil, nil
}
