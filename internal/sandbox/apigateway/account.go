package apigateway

import (
	"net/http"
	"strings"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

// account is the region's settings. Stages may log whether or not it has a role.
type account struct {
	Role       string   `json:"cloudwatchRoleArn,omitempty"`
	Features   []string `json:"features"`
	KeyVersion string   `json:"apiKeyVersion"`
	Throttle   throttle `json:"throttleSettings"`
}

type throttle struct {
	Burst int     `json:"burstLimit"`
	Rate  float64 `json:"rateLimit"`
}

func accountRoutes() []wire.Route {
	a := &account{Features: []string{"UsagePlans"}, KeyVersion: "4", Throttle: throttle{Burst: 5000, Rate: 10000}}
	fields := func(a *account) wire.Fields { return wire.Fields{"/cloudwatchRoleArn": &a.Role} }
	check := func(a *account) error {
		return wire.Require(a.Role == "" || strings.Contains(a.Role, ":role/"), "The role ARN is not well formed")
	}
	return []wire.Route{
		wire.NewRoute("GetAccount", "GET /account", http.StatusOK, func(*wire.Request) (any, error) { return a, nil }),
		wire.NewRoute("UpdateAccount", "PATCH /account", http.StatusOK,
			func(r *wire.Request) (any, error) { return wire.Patch(r, a, fields, check) }),
	}
}
