package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"imprint/internal/sandbox/wire"
)

// Fault is a way for a call to go wrong.
type Fault string

// These replace the call.
const (
	Throttle Fault = "throttle"
	Error    Fault = "error"
	// Drop closes the connection with no answer.
	Drop Fault = "drop"
	// Conflict turns a write to DynamoDB away, as a transaction on its item would.
	Conflict Fault = "conflict"
	// NotFound answers a read of an S3 object with 404, as S3 may for 15 minutes
	// after a bucket's versioning is turned on.
	NotFound Fault = "not_found"
)

// These strike after the call took effect.
const (
	ErrorAfter Fault = "error_after"
	LoseReply  Fault = "lose_reply"
	Crash      Fault = "crash"
	// Stale lets a write succeed, and each read that it changes miss it once.
	Stale Fault = "stale"
)

// Replaces reports whether a call that f strikes has no effect.
func (f Fault) Replaces() bool {
	return slices.Contains([]Fault{Throttle, Error, Drop, Conflict, NotFound}, f)
}

// Fits reports whether f can strike a call. One that cannot lets it through.
func (f Fault) Fits(call Call) bool {
	switch f {
	case Conflict:
		return call.Service == "dynamodb" && slices.Contains(conflicting, call.Operation)
	case NotFound:
		return call.Service == "s3" && slices.Contains(objectReads, call.Operation)
	case Stale:
		return call.Write && slices.Contains(lagging, call.Service)
	}
	return true
}

var (
	conflicting = []string{"TransactWriteItems", "PutItem", "UpdateItem", "DeleteItem"}
	objectReads = []string{"GetObject", "HeadObject"}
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
	case !plan.Fault.Replaces() && !slices.Contains([]Fault{ErrorAfter, LoseReply, Crash, Stale}, plan.Fault):
		return fmt.Errorf(`"fault" is %q; use throttle, error, drop, conflict, not_found, error_after, stale, lose_reply or crash`, plan.Fault)
	case plan.Fault == Conflict && !slices.Contains(conflicting, plan.Operation):
		return fmt.Errorf("a conflict cannot strike %s; name one of %v", plan.Operation, conflicting)
	case plan.Fault == NotFound && !slices.Contains(objectReads, plan.Operation):
		return fmt.Errorf("not_found cannot strike %s; name one of %v", plan.Operation, objectReads)
	case plan.Fault == Stale && !wire.Describe("", plan.Operation).Write:
		return fmt.Errorf("%s is a read; for stale, name the write that reads should miss, such as UpdateStage", plan.Operation)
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
		within := (p.Service == "" || p.Service == call.Service) && (p.Function == "" || p.Function == call.Function)
		return p.Operation == call.Operation && within && p.Fault.Fits(call)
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
