package rest

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"imprint/internal/sandbox/apigateway/internal/spec"
	"imprint/internal/sandbox/apigateway/internal/wire"
	"imprint/internal/sandbox/sim"
)

func (s *Store) importAPI(r *wire.Request) (any, error) {
	doc, err := spec.Parse(r.Body, r.Region)
	if err != nil {
		return nil, err
	}
	a := newAPI(r)
	a.Settings.Name = "Imported on " + r.Now.UTC().Format(time.RFC3339)
	a.Settings.Endpoint.Types = r.Query["endpointConfigurationTypes"]
	view, err := a.load(doc, r, true)
	if err == nil {
		s.apis[a.id] = a
	}
	return view, err
}

func (s *Store) putAPI(r *wire.Request) (any, error) {
	// AWS reads the document before it looks for the API.
	doc, err := spec.Parse(r.Body, r.Region)
	if err != nil {
		return nil, err
	}
	mode := cmp.Or(r.Query.Get("mode"), "merge")
	a, err := s.api(r)
	if err = cmp.Or(err, wire.OneOf("mode", mode, "merge", "overwrite")); err != nil {
		return nil, err
	}
	return a.load(doc, r, mode == "overwrite")
}

// describeImport asks for the policy permission whenever the import would set
// or clear a policy.
func (s *Store) describeImport(r *wire.Request, call *sim.Call) {
	doc, err := spec.Parse(r.Body, r.Region)
	if err != nil {
		return
	}
	a := s.apis[r.Vars["api"]]
	clears := a != nil && a.Settings.Policy != "" && r.Query.Get("mode") == "overwrite"
	if clears || doc.Ext("policy").Exists() {
		wire.Need(call, updatePolicy, wire.ARN(r.Region, "/restapis/"+cmp.Or(r.Vars["api"], "*")))
	}
	wire.PassRoles(call, doc.Roles()...)
}

// importer builds the next definition beside the current one, so that a
// refused document changes nothing.
type importer struct {
	*definition
	*spec.Report
	api *api
	doc spec.Document
}

func (a *api) load(doc spec.Document, r *wire.Request, overwrite bool) (any, error) {
	base, err := doc.BasePath(r.Query.Get("basepath"))
	if err != nil {
		return nil, err
	}
	im := importer{Report: spec.NewReport(doc), api: a, doc: doc}
	if overwrite {
		// Of the settings, only the endpoint type is known to outlive an overwrite.
		im.definition = newDefinition(a.RootID)
		im.Settings = settings{Name: a.Settings.Name, Endpoint: endpoint{Types: a.Settings.Endpoint.Types}}
	} else {
		im.definition = wire.Clone(a.definition)
	}
	im.readSettings()
	im.readModels()
	im.readSchemes()
	im.readValidators()
	im.readGatewayResponses()
	for _, path := range doc.Paths() {
		im.readPath(path, spec.Join(base, path))
	}
	if err := im.Err(r.Query.Get("failonwarnings") == "true"); err != nil {
		return nil, err
	}
	a.definition = im.definition
	view := a.view()
	view.Warnings = im.Warnings
	return view, nil
}

func (im importer) readSettings() {
	s, doc := &im.Settings, im.doc
	s.Name = cmp.Or(doc.Get("info", "title").Text(), s.Name)
	s.Description = cmp.Or(doc.Get("info", "description").Text(), s.Description)
	s.Version = cmp.Or(doc.Get("info", "version").Text(), s.Version)
	s.Policy = cmp.Or(doc.Ext("policy").Text(), s.Policy)
	s.APIKeySource = cmp.Or(doc.Ext("api-key-source").Upper(), s.APIKeySource)
	s.MinimumCompression = cmp.Or(doc.Ext("minimum-compression-size").Int(), s.MinimumCompression)
	s.SecurityPolicy = cmp.Or(doc.Ext("security-policy").Text(), s.SecurityPolicy)
	s.EndpointAccessMode = cmp.Or(doc.Ext("endpoint-access-mode").Text(), s.EndpointAccessMode)
	s.BinaryMediaTypes = union(s.BinaryMediaTypes, doc.Ext("binary-media-types").Texts())
	s.Endpoint.VPCEndpointIDs = union(s.Endpoint.VPCEndpointIDs, doc.Endpoint().Get("vpcEndpointIds").Texts())
	s.Endpoint.IPAddressType = cmp.Or(doc.Endpoint().Get("ipAddressType").Text(), s.Endpoint.IPAddressType)
	if disable := doc.Endpoint().Get("disableExecuteApiEndpoint"); disable.Exists() {
		s.DisableEndpoint = disable.Bool()
	}
	im.Check(im.api.checkSettings(s), "Unable to update the API's settings")
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (im importer) readModels() {
	for _, name := range im.doc.Schemas().Keys() {
		im.readModel(name, im.doc.Schemas().Get(name))
	}
}

func (im importer) readModel(name string, schema spec.Node) {
	keywords := unsupportedKeywords(schema, im.doc.Swagger)
	if slices.Contains(keywords, "example") {
		im.Check(wire.BadRequest("Invalid model specified: Validation Result: warnings : [], errors : "+
			`[Invalid model schema specified. Unsupported keyword(s): ["example"]]`), "Unable to create model for '%s'", name)
	} else if len(keywords) > 0 {
		im.Warn("Invalid model schema specified for '%s'. Unsupported keyword(s): [%s]", name, strings.Join(keywords, ", "))
	}
	home := `"` + im.api.modelURL()
	text := strings.NewReplacer(`"#/components/schemas/`, home, `"#/definitions/`, home).Replace(schema.Text())
	m := &model{Name: name, Description: schema.Get("description").Text(), Schema: text, ContentType: jsonType}
	im.Check(im.putModel(m), "Unable to create model for '%s'", name)
}

// modelURL is how one model refers to another, up to its name.
func (a *api) modelURL() string {
	return "https://apigateway.amazonaws.com/restapis/" + a.id + "/models/"
}

// unsupportedKeywords finds those that AWS lists as unsupported, but for the four
// that OpenAPI 3 documents are known to import with. In 2.0, example is known to be
// an error. AWS does not say what becomes of the rest; here they warn.
func unsupportedKeywords(schema spec.Node, swagger bool) []string {
	listed := []string{"deprecated", "discriminator", "exclusiveMinimum"}
	if swagger {
		listed = append(listed, "default", "example", "nullable", "readOnly")
	}
	found := slices.DeleteFunc(listed, func(keyword string) bool { return !schema.Get(keyword).Exists() })
	inner := slices.Concat(schema.Get("allOf").List(), schema.Get("anyOf").List(), schema.Get("oneOf").List())
	for _, name := range schema.Get("properties").Keys() {
		inner = append(inner, schema.Get("properties", name))
	}
	for _, child := range append(inner, schema.Get("items"), schema.Get("additionalProperties")) {
		if child.Exists() {
			found = union(found, unsupportedKeywords(child, swagger))
		}
	}
	return found
}

func (im importer) readSchemes() {
	for _, name := range im.doc.Schemes().Keys() {
		scheme := im.doc.Schemes().Get(name).Resolve()
		if kind := scheme.Get("type").Text(); kind != "apiKey" {
			im.Warn("Unsupported security definition type '%s' for '%s'. Ignoring.", kind, name)
			continue
		}
		n := scheme.Ext("authorizer")
		if !n.Exists() {
			continue
		}
		au := &authorizer{
			ID: cmp.Or(im.authorizerID(name), wire.NewID(6)), Name: name,
			Type: n.Get("type").Upper(), AuthType: scheme.Ext("authtype").Text(), ProviderARNs: n.Get("providerARNs").Texts(),
			URI: n.Get("authorizerUri").Text(), Credentials: n.Get("authorizerCredentials").Text(),
			IdentitySource: n.Get("identitySource").Text(), IdentityValidation: n.Get("identityValidationExpression").Text(),
			ResultTTL: n.Get("authorizerResultTtlInSeconds").Int(),
		}
		if au.Type != "REQUEST" {
			au.IdentitySource = "method.request.header." + scheme.Get("name").Text()
		}
		im.Check(im.putAuthorizer(au), "Unable to create authorizer '%s'", name)
	}
}

func (im importer) readValidators() {
	all := im.doc.Ext("request-validators")
	for _, name := range all.Keys() {
		id := cmp.Or(im.validatorID(name), wire.NewID(6))
		im.Validators[id] = &validator{
			ID: id, Name: name,
			Body: all.Get(name, "validateRequestBody").Bool(), Parameters: all.Get(name, "validateRequestParameters").Bool(),
		}
	}
}

func (im importer) readGatewayResponses() {
	all := im.doc.Ext("gateway-responses")
	for _, kind := range all.Keys() {
		im.Check(im.customise(&gatewayResponse{
			Type: kind, StatusCode: all.Get(kind, "statusCode").Text(),
			Parameters: all.Get(kind, "responseParameters").TextMap(), Templates: all.Get(kind, "responseTemplates").TextMap(),
		}), "Unable to put gateway response '%s'", kind)
	}
}
