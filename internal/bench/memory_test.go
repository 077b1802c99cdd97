package bench

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"imprint/internal/rig"
	"imprint/internal/sandbox"
	"imprint/internal/sandbox/sandboxtest"
	"imprint/shared/contract"
)

// importable is spec with few enough paths for API Gateway, and models for the rest of its size.
func importable(size int) string {
	paths, models, _ := strings.Cut(string(spec(3*size)), `},"components"`)
	paths, _, _ = strings.Cut(paths, `,"/things0140/`)
	all := paths + `},"components"` + models
	return all[:strings.LastIndex(all[:size], `,"Thing`)] + "}}}"
}

// BenchmarkSmallMemory publishes the heaviest documents that memoryMB 512 allows.
func BenchmarkSmallMemory(b *testing.B) {
	list := func(values int) string { return "[" + strings.Repeat("1,", values) + "1]" }
	crowded := strings.Replace(importable(200<<10), `"paths"`, `"x-list":`+list(480_000)+`,"paths"`, 1)
	for _, c := range []struct {
		work                string
		kind                contract.Kind
		extension, document string
	}{
		{"a 6 MB JSON spec", contract.RestAPI, ".json", importable(6<<20 - 100)},
		{"a 2 MB YAML spec", contract.RestAPI, ".yaml", string(asYAML(b, []byte(importable(1<<20))))},
		{"a spec of 490,000 values", contract.RestAPI, ".json", crowded},
		{"a YAML configuration of 245,000 values, doubled by an alias", contract.AppConfig, ".yaml",
			"v: ${v}\na: &a " + list(245_000) + "\nb: *a"},
		{"2 MB of TOML with a million values", contract.AppConfig, ".toml", "a = " + list(1_000_000)},
	} {
		peak, err := peakOfPublishes(b, c.kind, "_source/large"+c.extension, c.document)
		figure := fmt.Sprint(peak, " MB")
		if err != nil {
			figure = fmt.Sprintf("%.200s", err)
		}
		report(row{work: "Under `memoryMB` 512, " + c.work, figure: figure, target: "fits", holds: err == nil})
	}
}

// peakOfPublishes returns the function's peak resident size after a publish, a
// dry run of a change throughout, and a publish of that.
func peakOfPublishes(b *testing.B, kind contract.Kind, key, document string) (megabytes int, err error) {
	var function atomic.Pointer[exec.Cmd]
	launch := sandboxtest.Launcher(b, kind.Function())
	r := rig.Start(b, kind, func(o *sandbox.Options) {
		o.MemoryMB = 512
		o.Launch = func(name string) *exec.Cmd {
			function.Store(launch(name))
			return function.Load()
		}
	})
	defer r.Close()
	document = strings.Replace(document, `"title":"Things"`, `"title":"${v}"`, 1)
	changed := strings.NewReplacer(`"maximum":100`, `"maximum":500`, "maximum: 100", "maximum: 500",
		"Unique in", "Unique on", "1,", "2,").Replace(document)
	request := contract.Request{Channel: r.Prod, Source: "s3://" + r.Stack.UploadBucket.Name + "/" + key}
	request.Settings = contract.Settings{CreateChannel: new(true), Variables: contract.Variables{"v": "1"}}
	if kind == contract.RestAPI {
		request.Settings.AllowBreaking = new(false)
	}
	for i, text := range []string{document, changed, changed} {
		r.Upload(key, text)
		request.DryRun = i == 1
		if err := r.Try(request, new(contract.Result)); err != nil {
			return 0, err
		}
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", function.Load().Process.Pid))
	if err != nil {
		return 0, err
	}
	var kilobytes int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kilobytes)
	return kilobytes >> 10, err
}
