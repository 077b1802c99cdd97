package rest

import (
	"cmp"
	"slices"
	"strings"

	"imprint/internal/sandbox/apigateway/internal/wire"
)

const canaryPath = "/canarySettings"

// updateStage applies the operations one by one. AWS does not promise all or
// nothing, so those before a refused one stay.
func (a *api) updateStage(st *stage, r *wire.Request) (any, error) {
	ops, err := r.Ops()
	if err := cmp.Or(err, a.checkIdle(r.Now)); err != nil {
		return nil, err
	}
	for _, op := range ops {
		_, err := wire.Edit(&st.stageSettings, func(next *stageSettings) error {
			if err := next.apply(op); err != nil {
				return err
			}
			return a.checkStage(next)
		})
		if err != nil {
			return nil, err
		}
		st.changed(r.Now)
	}
	return st, nil
}

func (s *stageSettings) apply(op wire.Op) error {
	fields := wire.Fields{
		"/deploymentId": &s.DeploymentID, "/description": &s.Description, "/variables": &s.Variables,
		"/cacheClusterEnabled": &s.CacheEnabled, "/cacheClusterSize": &s.CacheSize, "/tracingEnabled": &s.Tracing,
		"/clientCertificateId": &s.ClientCertificateID, "/documentationVersion": &s.DocumentationVersion,
	}
	switch top := "/" + strings.Split(strings.TrimPrefix(op.Path, "/"), "/")[0]; {
	case op.Op == "copy":
		return s.promote(op)
	case top == canaryPath:
		return s.applyToCanary(op)
	case top == "/accessLogSettings":
		return s.applyToAccessLog(op)
	case fields[top] != nil:
		return fields.Apply(op)
	}
	return s.applyToMethod(op, wire.Keys(fields))
}

// promote copies from the canary, which stays.
func (s *stageSettings) promote(op wire.Op) error {
	switch {
	case s.Canary == nil:
		return wire.BadRequest("Promotion not available. Canary does not exist.")
	case op.From == canaryPath+"/deploymentId" && op.Path == "/deploymentId":
		s.DeploymentID = s.Canary.DeploymentID
	case op.From == canaryPath+"/stageVariableOverrides" && op.Path == "/variables":
		for name, value := range s.Canary.Overrides {
			wire.Put(&s.Variables, name, value)
		}
	default:
		return wire.BadRequest("Invalid copy operation with path: %s and from %s. Valid copy:path are [/deploymentId, /variables] and valid copy:from are [/canarySettings/deploymentId, /canarySettings/stageVariableOverrides]", op.Path, op.From)
	}
	return nil
}

func (s *stageSettings) applyToCanary(op wire.Op) error {
	switch {
	case op.Op == "add":
		return wire.BadRequest("Invalid add operation with path: %s", op.Path)
	case op.Op == "remove" && s.Canary == nil:
		return wire.BadRequest("Cannot remove %s. Canary does not exist.", op.Path)
	case op.Op == "remove" && op.Path == canaryPath:
		s.Canary = nil
		return nil
	}
	// Setting any part silently starts a canary, on the stage's own deployment.
	s.Canary = cmp.Or(s.Canary, &canary{})
	return wire.Fields{
		canaryPath + "/deploymentId": &s.Canary.DeploymentID, canaryPath + "/percentTraffic": &s.Canary.Percent,
		canaryPath + "/stageVariableOverrides": &s.Canary.Overrides, canaryPath + "/useStageCache": &s.Canary.UseStageCache,
	}.Apply(op)
}

func (s *stageSettings) applyToAccessLog(op wire.Op) error {
	if op.Op == "remove" && op.Path == "/accessLogSettings" {
		s.AccessLog = wire.AccessLog{}
		return nil
	}
	if op.Op == "add" {
		op.Op = "replace"
	}
	return wire.Fields{
		"/accessLogSettings/destinationArn": &s.AccessLog.DestinationARN, "/accessLogSettings/format": &s.AccessLog.Format,
	}.Apply(op)
}

type methodSetting struct {
	Metrics              bool    `json:"metricsEnabled"`
	LoggingLevel         string  `json:"loggingLevel,omitempty"`
	DataTrace            bool    `json:"dataTraceEnabled"`
	BurstLimit           int     `json:"throttlingBurstLimit"`
	RateLimit            float64 `json:"throttlingRateLimit"`
	Caching              bool    `json:"cachingEnabled"`
	CacheTTL             int     `json:"cacheTtlInSeconds"`
	CacheEncrypted       bool    `json:"cacheDataEncrypted"`
	RequireAuthorization bool    `json:"requireAuthorizationForCacheControl"`
	UnauthorizedStrategy string  `json:"unauthorizedCacheControlHeaderStrategy"`
}

func newMethodSetting() *methodSetting {
	return &methodSetting{
		BurstLimit: 5000, RateLimit: 10000, CacheTTL: 300,
		RequireAuthorization: true, UnauthorizedStrategy: "SUCCEED_WITH_RESPONSE_HEADER",
	}
}

func (m *methodSetting) fields() wire.Fields {
	return wire.Fields{
		"/metrics/enabled": &m.Metrics, "/logging/loglevel": &m.LoggingLevel, "/logging/dataTrace": &m.DataTrace,
		"/throttling/burstLimit": &m.BurstLimit, "/throttling/rateLimit": &m.RateLimit,
		"/caching/enabled": &m.Caching, "/caching/ttlInSeconds": &m.CacheTTL, "/caching/dataEncrypted": &m.CacheEncrypted,
		"/caching/requireAuthorizationForCacheControl":    &m.RequireAuthorization,
		"/caching/unauthorizedCacheControlHeaderStrategy": &m.UnauthorizedStrategy,
	}
}

// applyToMethod takes /<resource path>/<method>/<group>/<setting>, or the
// first two parts alone for a removal.
func (s *stageSettings) applyToMethod(op wire.Op, stagePaths []string) error {
	whole := strings.TrimPrefix(op.Path, "/")
	if op.Op == "remove" {
		if s.MethodSettings[whole] == nil {
			return wire.BadRequest("Cannot remove method setting %s because there is no method setting for this method ", whole)
		}
		delete(s.MethodSettings, whole)
		return nil
	}
	names := wire.Keys(newMethodSetting().fields())
	for _, name := range names {
		key, ok := strings.CutSuffix(whole, name)
		verb := key[strings.LastIndex(key, "/")+1:]
		if !ok || verb == key || verb != "*" && !slices.Contains(wire.Methods, verb) {
			continue
		}
		m := cmp.Or(s.MethodSettings[key], newMethodSetting())
		s.MethodSettings[key], op.Path = m, name
		return cmp.Or(m.fields().Apply(op), wire.Require(m.CacheTTL >= 0 && m.CacheTTL <= 3600, "Cache TTL must be between 0 and 3600 seconds"))
	}
	return wire.BadRequest("Invalid method setting path: %s. Must be one of: [%s, /accessLogSettings, /canarySettings, /{resourcePath}/{httpMethod}%s]",
		op.Path, strings.Join(stagePaths, ", "), strings.Join(names, ", /{resourcePath}/{httpMethod}"))
}
