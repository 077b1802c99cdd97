package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v4"
)

// TestTheExampleWorkflow gives a script the example repository, with each job of
// its workflow as a shell script. Only the download of the command is left out.
func TestTheExampleWorkflow(t *testing.T) {
	example := filepath.Join(repository, "examples/project")
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	data, err := os.ReadFile(filepath.Join(example, ".github/workflows/release.yml"))
	if err == nil {
		err = yaml.Unmarshal(data, &workflow)
	}
	if err != nil {
		t.Fatal(err)
	}
	p := params(testscript.Params{Files: []string{"testdata/workflow.txtar"}})
	setup := p.Setup
	p.Setup = func(env *testscript.Env) error {
		for name, job := range workflow.Jobs {
			script := "set -eo pipefail\n"
			for _, key := range slices.Sorted(maps.Keys(workflow.Env)) {
				if value := workflow.Env[key]; !strings.Contains(value, "${{") {
					script += fmt.Sprintf("export %s=%s\n", key, value)
				}
			}
			for _, step := range job.Steps {
				if step.Run != "" && step.Name != "Install Imprint" {
					script += "(\n" + step.Run + "\n)\n"
				}
			}
			if err := os.WriteFile(filepath.Join(env.WorkDir, name+".sh"), []byte(script), 0o600); err != nil {
				return err
			}
		}
		if err := os.CopyFS(filepath.Join(env.WorkDir, "repository"), os.DirFS(example)); err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, p)
}
