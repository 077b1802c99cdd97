// Package sim is what a simulated AWS service and the sandbox know of each
// other. A simulator speaks the real wire protocol, keeps its own state, and
// imports nothing from the product.
package sim

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// World is the rest of the sandbox, as a simulator sees it. Its methods never
// call back into the caller, so they may be used under the caller's lock.
type World interface {
	// Now is the sandbox's time. Simulators derive their delays from it and
	// start no timers, so that moving the clock moves them.
	Now() time.Time
	// Emit puts an event on the default bus.
	Emit(Event)
	// Alarm returns a CloudWatch alarm's state by ARN or name.
	Alarm(name string) (Alarm, bool)
}

// Alarm is what AppConfig's monitors need to know of an alarm.
type Alarm struct {
	// State is OK, ALARM or INSUFFICIENT_DATA.
	State          string
	ActionsEnabled bool
}

// Event is an EventBridge event without the envelope that the bus adds.
type Event struct {
	Source     string
	DetailType string
	Resources  []string
	Detail     json.RawMessage
}

// Service is one simulated AWS service. It is safe for concurrent use.
type Service interface {
	http.Handler
	// Describe names a request before it is served. It does not read r.Body.
	Describe(r *http.Request, body []byte) Call
	// Throttle answers as the service does when a rate limit is hit.
	Throttle(w http.ResponseWriter, r *http.Request)
	// Fail answers with the service's HTTP 500.
	Fail(w http.ResponseWriter, r *http.Request)
}

// Contender is a Service whose writes can run into a transaction.
type Contender interface {
	// Conflict answers a write that did.
	Conflict(w http.ResponseWriter, r *http.Request)
}

// Denier is a Service with its own form for IAM's refusal.
type Denier interface {
	Deny(w http.ResponseWriter, r *http.Request, message string)
}

// Ticker is a Service that acts on its own. Tick is called at every step of
// the clock and after every change of an alarm's state.
type Ticker interface{ Tick() }

// Call describes one request.
type Call struct {
	// Operation is the API's name for it, such as CreateDeployment.
	Operation string
	Write     bool
	// Needs lists every permission that IAM would check.
	Needs []Permission
	// Limits lists the token buckets that the call draws on when rate limits
	// are on.
	Limits []Limit
}

// Permission is an IAM action on a resource ARN, or on "*".
type Permission struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
}

// Context returns the condition keys that IAM would have for the permission.
func (p Permission) Context() map[string]string {
	region := Region
	if fields := strings.Split(p.Resource, ":"); len(fields) > 3 && fields[3] != "" {
		region = fields[3]
	}
	return map[string]string{"aws:RequestedRegion": region, "iam:PassedToService": "apigateway.amazonaws.com"}
}

// Limit is a token bucket, shared by all calls of a service that name it.
type Limit struct {
	Name  string
	Every time.Duration
	Burst int
}
