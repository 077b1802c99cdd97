package rest

import (
	"slices"
	"time"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

const (
	// privateImportTime stands for a time that AWS does not document.
	privateImportTime = 45 * time.Second
	// securityTime is what the guide gives for a change of security policy.
	securityTime = 15 * time.Minute
	// failingEndpoint is the VPC endpoint with which an update ends FAILED.
	failingEndpoint = "vpce-failed"
)

var (
	errUpdating = wire.BadRequest(
		"There is already an update in progress. Please wait until the current update finishes before making another request.")
	errNotDeployable = wire.BadRequest("You cannot deploy a RestApi while the apiStatus is UPDATING or FAILED.")
)

func (a *api) status(now time.Time) (status, message string) {
	switch {
	case now.Before(a.settles):
		return "UPDATING", ""
	case !a.settles.IsZero() && slices.Contains(a.Settings.Endpoint.VPCEndpointIDs, failingEndpoint):
		return "FAILED", "The VPC endpoint " + failingEndpoint + " could not be associated."
	}
	return "AVAILABLE", ""
}

// checkIdle refuses a write while the API is UPDATING. AWS is known to refuse
// a change to the API itself and a deployment; here it refuses a stage's too.
func (a *api) checkIdle(now time.Time) error {
	if now.Before(a.settles) {
		return errUpdating
	}
	return nil
}

// updating wraps the handler of a change to an API, which may leave it UPDATING.
func (s *Store) updating(handle wire.Handler, imports bool) wire.Handler {
	return func(r *wire.Request) (any, error) {
		a := s.apis[r.Vars["api"]]
		if a == nil {
			return handle(r)
		}
		if err := a.checkIdle(r.Now); err != nil {
			return nil, err
		}
		before := a.Settings
		result, err := handle(r)
		if err != nil {
			return nil, err
		}
		switch {
		case a.Settings.SecurityPolicy != before.SecurityPolicy, a.Settings.EndpointAccessMode != before.EndpointAccessMode:
			a.settles = r.Now.Add(securityTime)
		case imports && a.Settings.private():
			a.settles = r.Now.Add(privateImportTime)
		}
		return a.current(result.(apiView), r.Now), nil
	}
}

// current completes the view of an API that existed before the call: it has a
// status by now, and tags even if they are empty.
func (a *api) current(v apiView, now time.Time) apiView {
	v.APIStatus, v.StatusMessage = a.status(now)
	if v.Tags == nil {
		v.Tags = wire.Tags{}
	}
	return v
}
