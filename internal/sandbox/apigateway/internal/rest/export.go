package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"imprint/internal/sandbox/apigateway/internal/spec"
	"imprint/internal/sandbox/apigateway/internal/wire"
)

// exporter writes a deployment as a document. As on AWS it is made afresh, and
// is not the one that was imported.
type exporter struct {
	*definition
	swagger bool
	// extensions is the caller's comma-separated list of the kinds to include.
	extensions string
}

func (e exporter) wants(kind string) bool {
	return strings.Contains(e.extensions, kind) || strings.Contains(e.extensions, "apigateway")
}

func (a *api) export(st *stage, r *wire.Request) (any, error) {
	if err := wire.OneOf("exportType", r.Vars["type"], "oas30", "swagger"); err != nil {
		return nil, err
	}
	d := a.deployments[st.DeploymentID]
	e := exporter{d.snapshot, r.Vars["type"] == "swagger", r.Query.Get("extensions")}
	version := cmp.Or(e.Settings.Version, time.Unix(d.CreatedDate, 0).UTC().Format(time.RFC3339))
	doc := spec.Object{"info": spec.Object{
		"title": e.Settings.Name, "description": e.Settings.Description, "version": version,
	}.Compact()}
	e.addSettings(doc, spec.Host(a.id, a.region), st.Name)
	for name, m := range e.Models {
		if m.ContentType != jsonType {
			return nil, wire.BadRequest("Unable to export model '%s': only JSON models can be exported", name)
		}
		doc.At(e.schemasPath()...)[name] = json.RawMessage(strings.ReplaceAll(m.Schema, a.modelURL(), e.ref("")))
	}
	for path, m := range e.methods() {
		doc.At("paths", path)[spec.MethodKey(m.HTTPMethod)] = e.operation(doc, m)
	}
	asYAML, extension := strings.Contains(r.Header.Get("Accept"), "yaml"), ".json"
	if asYAML {
		extension = ".yaml"
	}
	reply, err := doc.Compact().Reply(asYAML)
	reply.Header.Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", r.Vars["type"]+"_"+version+extension))
	return reply, err
}

func (e exporter) schemasPath() []string {
	if e.swagger {
		return []string{"definitions"}
	}
	return []string{"components", "schemas"}
}

func (e exporter) ref(model string) string {
	return "#/" + strings.Join(e.schemasPath(), "/") + "/" + model
}

func (e exporter) addSettings(doc spec.Object, host, stage string) {
	s := e.Settings
	endpoint := spec.Object{"vpcEndpointIds": s.Endpoint.VPCEndpointIDs, "disableExecuteApiEndpoint": s.DisableEndpoint}
	if e.swagger {
		doc["swagger"], doc["host"], doc["basePath"], doc["schemes"] = "2.0", host, "/"+stage, []string{"https"}
		doc[spec.Prefix+"endpoint-configuration"] = endpoint.Compact()
	} else {
		doc["openapi"], doc["servers"] = "3.0.1", spec.Servers(host, stage, endpoint)
	}
	if !e.wants("apigateway") {
		return
	}
	doc[spec.Prefix+"security-policy"] = s.SecurityPolicy
	doc[spec.Prefix+"policy"] = json.RawMessage(s.Policy)
	doc[spec.Prefix+"binary-media-types"] = s.BinaryMediaTypes
	doc[spec.Prefix+"minimum-compression-size"] = s.MinimumCompression
	if s.APIKeySource != "HEADER" {
		doc[spec.Prefix+"api-key-source"] = s.APIKeySource
	}
	for _, v := range e.Validators {
		doc.At(spec.Prefix + "request-validators")[v.Name] = spec.Object{"validateRequestBody": v.Body, "validateRequestParameters": v.Parameters}
	}
	for kind, g := range e.GatewayResponses {
		doc.At(spec.Prefix + "gateway-responses")[kind] = spec.Object{
			"statusCode": g.StatusCode, "responseParameters": g.Parameters, "responseTemplates": g.Templates,
		}.Compact()
	}
}

func (e exporter) operation(doc spec.Object, m *method) spec.Object {
	op := spec.Object{"operationId": m.OperationName, "security": e.security(doc, m)}
	var parameters []spec.Object
	for _, expression := range wire.Keys(m.Parameters) {
		parts := requestParameter.FindStringSubmatch(expression)
		in := strings.TrimSuffix(strings.TrimPrefix(parts[1], "multivalue"), "string")
		parameter := spec.Object{"name": parts[2], "in": in}
		if required := m.Parameters[expression]; required || e.swagger {
			parameter["required"] = required
		}
		parameters = append(parameters, e.text(parameter))
	}
	if body := e.content(m.Models); len(body) > 0 && !e.swagger {
		body["required"], op["requestBody"] = true, body
	} else if len(body) > 0 {
		body["in"], body["name"], body["required"] = "body", wire.Values(m.Models)[0], true
		parameters = append(parameters, body)
	}
	op["parameters"] = parameters
	if e.swagger {
		op["consumes"], op["produces"] = m.contentTypes()
	}
	for status, res := range m.Responses {
		out := e.content(res.Models)
		out["description"] = status + " response"
		for expression := range res.Parameters {
			e.text(out.At("headers", strings.TrimPrefix(expression, responseHeader)))
		}
		op.At("responses")[status] = out
	}
	if v := e.Validators[m.ValidatorID]; v != nil && e.wants("apigateway") {
		op[spec.Prefix+"request-validator"] = v.Name
	}
	if e.wants("integrations") {
		op[spec.Prefix+"integration"] = m.Integration.export()
	}
	return op.Compact()
}

// contentTypes lists those that a method has a model or a template for.
func (m *method) contentTypes() (requests, responses []string) {
	in, out := map[string]string{}, map[string]string{}
	maps.Copy(in, m.Models)
	maps.Copy(in, m.Integration.Templates)
	for _, res := range m.Responses {
		maps.Copy(out, res.Models)
	}
	for _, res := range m.Integration.Responses {
		maps.Copy(out, res.Templates)
	}
	return wire.Keys(in), wire.Keys(out)
}

// text declares a parameter or header to be a string, as all are to AWS.
func (e exporter) text(o spec.Object) spec.Object {
	if e.swagger {
		o["type"] = "string"
	} else {
		o.At("schema")["type"] = "string"
	}
	return o
}

func (e exporter) content(models map[string]string) spec.Object {
	o := spec.Object{}
	for _, contentType := range wire.Keys(models) {
		holder := o
		if !e.swagger {
			holder = o.At("content", contentType)
		}
		holder.At("schema")["$ref"] = e.ref(models[contentType])
	}
	return o
}

// security returns a method's requirements and adds their schemes to doc.
func (e exporter) security(doc spec.Object, m *method) (requirements []spec.Object) {
	require := func(name, header string, scopes []string) spec.Object {
		requirements = append(requirements, spec.Object{name: append([]string{}, scopes...)})
		place := []string{"components", "securitySchemes", name}
		if e.swagger {
			place = []string{"securityDefinitions", name}
		}
		scheme := doc.At(place...)
		scheme["type"], scheme["in"], scheme["name"] = "apiKey", "header", header
		return scheme
	}
	if *m.APIKeyRequired {
		require("api_key", "x-api-key", nil)
	}
	if m.AuthorizationType == "AWS_IAM" {
		require("sigv4", "Authorization", nil)[spec.Prefix+"authtype"] = "awsSigv4"
	}
	if au := e.Authorizers[m.AuthorizerID]; au != nil {
		scheme := require(au.Name, cmp.Or(strings.TrimPrefix(au.IdentitySource, "method.request.header."), "Unused"), m.AuthorizationScopes)
		scheme[spec.Prefix+"authtype"] = au.AuthType
		if e.wants("authorizers") {
			scheme[spec.Prefix+"authorizer"] = spec.Object{
				"type": strings.ToLower(au.Type), "authorizerUri": au.URI, "authorizerCredentials": au.Credentials,
				"providerARNs": au.ProviderARNs, "identitySource": au.IdentitySource,
				"identityValidationExpression": au.IdentityValidation, "authorizerResultTtlInSeconds": au.ResultTTL,
			}.Compact()
		}
	}
	return requirements
}

func (in *integration) export() spec.Object {
	o := spec.Object{
		"type": strings.ToLower(in.Type), "httpMethod": in.HTTPMethod, "uri": in.URI, "credentials": in.Credentials,
		"connectionType": in.ConnectionType, "connectionId": in.ConnectionID, "timeoutInMillis": in.Timeout,
		"requestParameters": in.Parameters, "requestTemplates": in.Templates, "contentHandling": in.ContentHandling,
		"passthroughBehavior": strings.ToLower(in.PassthroughBehavior), "cacheKeyParameters": in.CacheKeyParameters, "tlsConfig": in.TLS,
	}
	if in.Timeout == maxTimeout {
		delete(o, "timeoutInMillis")
	}
	if in.ConnectionType == "INTERNET" {
		delete(o, "connectionType")
	}
	for _, res := range in.Responses {
		o.At("responses")[cmp.Or(res.SelectionPattern, "default")] = spec.Object{
			"statusCode": res.StatusCode, "responseParameters": res.Parameters,
			"responseTemplates": res.Templates, "contentHandling": res.ContentHandling,
		}.Compact()
	}
	return o.Compact()
}
