package openapi

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"imprint/shared/internal/document/tree"
)

// adapter edits a document into the copy that API Gateway takes. It takes any
// tree, however wrong: the checks come afterwards, and see the result. Nodes keep
// their positions, so problems are still reported where they were written.
type adapter struct {
	spec
	*tree.Report
	rest bool
	// newer says that the document is OpenAPI 3.1.
	newer bool
	// backend is the default integration, and proxied the operations that got it.
	backend string
	proxied map[*tree.Node]bool

	// lenient says that a route may go live with a scheme that only its backend checks.
	lenient bool
	changed bool
	// changes and dropped make the warning of what was adapted; lost makes the one
	// about request validation, which starts at firstLost.
	changes, dropped, lost []string
	firstLost              *tree.Node
	// copied counts the values that were cloned.
	copied int
}

func newAdapter(root *tree.Node, o Options, r *tree.Report) *adapter {
	version := root.Get("openapi").Text()
	return &adapter{
		spec: newSpec(root), Report: r, rest: o.Flavour == REST, newer: version == "3.1" || strings.HasPrefix(version, "3.1."),
		backend: o.DefaultIntegration, proxied: map[*tree.Node]bool{}, lenient: o.AllowWarnings,
	}
}

// adapt reports whether it changed anything.
func adapt(root *tree.Node, o Options, r *tree.Report) bool {
	a := newAdapter(root, o, r)
	for _, step := range []func(){
		a.inlinePaths, a.addIntegrations, a.trimSlashes, a.protectRoutes, a.trimOperations, a.declareSources,
		a.hoistSchemas, a.convertSchemas, a.renameModels, a.trimRoot,
	} {
		step()
		if a.changed {
			a.spec = newSpec(root) // An index does not follow edits.
		}
	}
	a.tell()
	return a.changed
}

// note records an edit for the warning.
func (a *adapter) note(format string, args ...any) {
	a.changed, a.changes = true, appendNew(a.changes, fmt.Sprintf(format, args...))
}

// drop removes keys that validate nothing.
func (a *adapter) drop(n *tree.Node, keys ...string) {
	for _, key := range keys {
		if n.Get(key) != nil {
			n.Delete(key)
			a.changed, a.dropped = true, appendNew(a.dropped, key)
		}
	}
}

// lose records that a rule about requests does not reach API Gateway.
func (a *adapter) lose(at *tree.Node, what string) {
	if a.firstLost == nil {
		a.firstLost = at
	}
	a.changed, a.lost = true, appendNew(a.lost, what)
}

// appendNew keeps a list for a message short.
func appendNew(list []string, item string) []string {
	const most = 24
	if len(list) >= most || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func (a *adapter) tell() {
	if !a.rest { // HTTP APIs validate no request.
		a.dropped, a.lost = append(a.dropped, a.lost...), nil
	}
	if len(a.lost) > 0 {
		a.Notef(a.firstLost, "request validation is weaker than the document says, here and wherever else they stand: "+
			"API Gateway does not take %s, so the backend must check that", tree.Choice(a.lost))
	}
	if len(a.dropped) > 0 {
		a.changes = append(a.changes, "it has no "+tree.Choice(a.dropped))
	}
	if len(a.changes) > 0 {
		a.Notef(nil, "the copy that API Gateway gets is adapted: %s", strings.Join(a.changes, "; "))
	}
}

// clone copies a part that several others share, within the limit that holds for
// YAML's aliases.
func (a *adapter) clone(n *tree.Node) *tree.Node {
	a.changed = true
	if a.copied > tree.MaxAliasValues {
		return tree.NewObject()
	}
	n.Walk(func(*tree.Node) bool { a.copied++; return true })
	if a.copied > tree.MaxAliasValues {
		a.Errorf(n, "the shared parts of the document expand to more than %d values: repeat less%s",
			tree.MaxAliasValues, tree.MemoryHint)
	}
	return n.Clone()
}

// inlinePaths gives each path its own operations and parameters, where later steps may
// edit them or remove what they refer to.
func (a *adapter) inlinePaths() {
	for _, path := range a.paths() {
		if a.backend == "" && !a.newer && !hasTrailingSlash(path.Key()) {
			continue
		}
		a.inline(path)
		for _, m := range path.Members() {
			if methodOf(m.Key()) != "" {
				a.inline(m)
			}
		}
		if a.backend != "" {
			a.lowerParameters(path)
		}
	}
}

// inline replaces a $ref by the members that n lacks. It leaves a broken one to
// the checks.
func (a *adapter) inline(n *tree.Node) {
	target := a.Follow(n)
	if target == n || target.Kind() != tree.Object {
		return
	}
	n.Delete("$ref")
	own := n.ByKey()
	for _, m := range target.Members() {
		if own[m.Key()] == nil {
			n.Add(m.Key(), a.clone(m))
		}
	}
}

func hasTrailingSlash(path string) bool { return len(path) > 1 && strings.HasSuffix(path, "/") }

// trimSlashes takes the last slash off each path, since API Gateway has no such
// routes.
func (a *adapter) trimSlashes() {
	paths := a.Follow(a.root.Get("paths"))
	byName, merged := paths.ByKey(), map[*tree.Node]bool{}
	for _, path := range a.paths() {
		if !hasTrailingSlash(path.Key()) {
			continue
		}
		name := strings.TrimSuffix(path.Key(), "/")
		if twin := byName[name]; twin == nil {
			path.Rename(name)
		} else if a.inline(twin); twin.Kind() == tree.Object {
			a.merge(twin, path)
			merged[path] = true
		}
		if a.rest {
			a.note("paths lose their trailing slash")
		} else {
			a.note("paths lose their trailing slash, and clients must leave it out too")
		}
	}
	paths.DeleteFunc(func(path *tree.Node) bool { return merged[path] })
}

// merge moves a path's operations to its twin without the slash.
func (a *adapter) merge(twin, path *tree.Node) {
	a.lowerParameters(twin)
	a.lowerParameters(path)
	for _, m := range path.Members() {
		switch other := twin.Get(m.Key()); {
		case other == nil:
			twin.Add(m.Key(), m)
		case methodOf(m.Key()) != "" && !sameOperation(a.Follow(other), m):
			a.Errorf(m, "differs from %s %s (line %d), and API Gateway makes one route of both: remove one, or give it another path",
				methodOf(m.Key()), tree.Clip(twin.Key()), other.Line())
		}
	}
}

func sameOperation(a, b *tree.Node) bool {
	same := sameContract(a, b)
	tree.Pair(a, b, func(key string, x, y *tree.Node) {
		same = same && (!strings.HasPrefix(key, extension) || tree.Equal(x, y))
	})
	return same
}

// lowerParameters moves a path's parameters into each of its operations.
func (a *adapter) lowerParameters(item *tree.Node) {
	shared := a.Follow(item.Get("parameters"))
	if shared.Kind() != tree.Array {
		return
	}
	item.Delete("parameters")
	for _, op := range item.Members() {
		if methodOf(op.Key()) == "" || op.Kind() != tree.Object {
			continue
		}
		a.inline(op)
		list, own := a.ownParameters(op), map[[2]string]bool{}
		for _, entry := range list.Items() {
			name, in := a.parameter(entry)
			own[[2]string{name, in}] = true
		}
		for _, entry := range shared.Items() {
			if name, in := a.parameter(entry); !own[[2]string{name, in}] {
				list.Append(a.clone(entry))
			}
		}
	}
}

// ownParameters returns a list of the operation's that may be edited.
func (a *adapter) ownParameters(op *tree.Node) *tree.Node {
	written := op.Get("parameters")
	switch list := a.Follow(written); {
	case list.Kind() != tree.Array:
		return op.Set("parameters", tree.NewArray())
	case list != written:
		return op.Set("parameters", a.clone(list))
	}
	return written
}

// trimOperations leaves out what an operation documents and API Gateway refuses.
func (a *adapter) trimOperations() {
	const longestOperationName = 64
	for _, r := range a.routes() {
		op := r.operation
		if op.Kind() != tree.Object {
			continue
		}
		if (a.newer || a.proxied[op]) && a.Child(op, "responses") == nil {
			op.Add("responses", tree.NewObject())
		}
		if !a.rest {
			if a.proxied[op] && len(op.Get("operationId").Text()) > longestOperationName {
				op.Delete("operationId")
				a.note("operationIds of more than %d characters are left out", longestOperationName)
			}
			continue
		}
		a.Child(op, "responses").DeleteFunc(func(response *tree.Node) bool {
			isRange := len(response.Key()) == 3 && strings.EqualFold(response.Key()[1:], "XX")
			if isRange {
				a.note("responses for a range of statuses, such as 4XX, are left out")
			}
			return isRange
		})
		if a.proxied[op] {
			a.trimParameters(r)
			a.nameMediaTypes(op.Get("requestBody"))
			for _, response := range op.Get("responses").Members() {
				a.nameMediaTypes(response)
			}
		}
	}
}

// nameMediaTypes replaces the */* that springdoc writes by default, which imports
// are reported to refuse. A proxy passes on every type all the same.
func (a *adapter) nameMediaTypes(holder *tree.Node) {
	content := a.Follow(holder).Get("content")
	wildcard := content.Get("*/*")
	if wildcard == nil {
		return
	}
	if content.Get(jsonType) == nil {
		wildcard.Rename(jsonType)
	}
	content.Delete("*/*")
	a.note("the media type */* becomes %s", jsonType)
}

// trimParameters undeclares the parameters that a REST API refuses. A proxy
// passes them on all the same.
func (a *adapter) trimParameters(r route) {
	places := map[string]string{}
	for _, name := range pathVariables(r.path) {
		places[name] = "path"
		a.declare(r.operation, name, "path")
	}
	r.operation.Get("parameters").DeleteFunc(func(entry *tree.Node) bool {
		name, in := a.parameter(entry)
		switch other := places[name]; {
		case in == "cookie":
			a.lose(entry, "cookie parameters")
		case in != "query" && in != "header":
			return false
		case !isParameterName(name) || other != "" && other != in:
			a.lose(entry, fmt.Sprintf("the %s parameter %q", in, tree.Clip(name)))
		default:
			places[name] = in
			return false
		}
		return true
	})
}

func (a *adapter) trimRoot() {
	const longestHTTPDescription = 1024
	if description := a.root.Get("info", "description"); !a.rest && utf8.RuneCountInString(description.Text()) > longestHTTPDescription {
		description.SetText(fmt.Sprintf("%.*s", longestHTTPDescription, description.Text()))
		a.note("the description is cut to %d characters", longestHTTPDescription)
	}
	if !a.newer {
		return
	}
	a.root.Get("openapi").SetText("3.0.1")
	a.changed, a.changes = true, slices.Insert(a.changes, 0, "OpenAPI 3.1 becomes 3.0")
	a.drop(a.root, "webhooks", "jsonSchemaDialect")
	a.drop(a.root.Get("info"), "summary")
	a.drop(a.root.Get("info", "license"), "identifier")
	a.drop(a.root.Get("components"), "pathItems")
}
