package cli

import (
	"maps"
	"slices"
	"testing"

	"imprint/internal/blueprint"
	"imprint/internal/kind"
	"imprint/shared/document"
)

func TestEveryKindHasItsFunctionAndItsDocuments(t *testing.T) {
	deployed, linked := slices.Sorted(slices.Values(blueprint.FunctionNames())), slices.Sorted(maps.Keys(handlers))
	if !slices.Equal(deployed, linked) {
		t.Errorf("the stack has the functions %v, and the command the handlers %v", deployed, linked)
	}
	for _, k := range kind.All {
		if !slices.Contains(deployed, k.Function) {
			t.Errorf("%s is served by %q, which the stack lacks", k.Name, k.Function)
		}
		if !slices.Contains(document.Kinds(), document.Kind(k.Document)) {
			t.Errorf("%s has documents of the kind %q, which nothing checks", k.Name, k.Document)
		}
	}
}
