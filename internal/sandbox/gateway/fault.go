package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Fault is a way for a call to go wrong.
type Fault string

// Throttle and Error replace the call. LoseReply and Crash strike after it took effect.
const (
	Throttle  Fault = "throttle"
	Error     Fault = "error"
	LoseReply Fault = "lose_reply"
	Crash     Fault = "crash"
)

// Plan asks for a fault on the next calls that functions make to an operation.
type Plan struct {
	Operation string `json:"operation"`
	Fault     Fault  `json:"fault"`
	// Times is 1 if left out.
	Times int `json:"times"`
	// Service and Function narrow the plan if they are set.
	Service  string `json:"service,omitempty"`
	Function string `json:"function,omitempty"`
}

// Request is a function's call that has not been served yet.
type Request struct {
	Call
	// Process tells the processes of one function apart.
	Process string
	Method  string
	// URL is the path and query.
	URL    string
	Header http.Header
	Body   []byte
}

// Verdict is a Hook's decision. The zero value lets the call through.
type Verdict struct {
	Fault Fault
	// After runs once the call has been served, and holds back the reply for as
	// long as it blocks.
	After func()
}

// Hook sees each call of a function before it is served, and holds it back for
// as long as it blocks. It runs concurrently with itself.
type Hook func(Request) Verdict

// Intercept replaces the hook; nil removes it.
func (g *Gateway) Intercept(hook Hook) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.hook = hook
}

func (g *Gateway) intercept(request Request) Verdict {
	g.mu.Lock()
	hook := g.hook
	g.mu.Unlock()
	if hook == nil {
		return Verdict{}
	}
	return hook(request)
}

// Inject adds a plan. Plans for one operation strike in the order they were added.
func (g *Gateway) Inject(plan Plan) error {
	switch {
	case plan.Operation == "":
		return errors.New(`"operation" is missing; name an AWS operation such as CreateDeployment`)
	case !slices.Contains([]Fault{Throttle, Error, LoseReply, Crash}, plan.Fault):
		return fmt.Errorf(`"fault" is %q; use throttle, error, lose_reply or crash`, plan.Fault)
	case plan.Times < 0:
		return fmt.Errorf(`"times" is %d; use 1 or more`, plan.Times)
	case plan.Service != "" && g.config.Services[plan.Service] == nil:
		return fmt.Errorf(`"service" is %q; use a signing name such as apigateway`, plan.Service)
	}
	plan.Times = max(plan.Times, 1)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.plans = append(g.plans, plan)
	return nil
}

// ClearFaults drops the plans that have not struck yet.
func (g *Gateway) ClearFaults() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.plans = nil
}

func (g *Gateway) planned(call Call) Fault {
	i := slices.IndexFunc(g.plans, func(p Plan) bool {
		return p.Operation == call.Operation && (p.Service == "" || p.Service == call.Service) && (p.Function == "" || p.Function == call.Function)
	})
	if i < 0 {
		return ""
	}
	fault := g.plans[i].Fault
	if g.plans[i].Times--; g.plans[i].Times == 0 {
		g.plans = slices.Delete(g.plans, i, i+1)
	}
	return fault
}
