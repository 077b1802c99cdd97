package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"imprint/internal/blueprint"
)

var functions = blueprint.FunctionNames()

// writeZips writes functions/<name>.zip for Lambda's provided.al2023 on arm64.
func writeZips(out string) error {
	for _, name := range functions {
		binary, err := compile("./functions/"+name, "linux/arm64", "")
		if err != nil {
			return err
		}
		archive, err := asZip([]file{{"bootstrap", binary, true}})
		if err != nil {
			return err
		}
		if err := write(filepath.Join(out, "functions", name+".zip"), archive); err != nil {
			return err
		}
	}
	return nil
}

// writeNative builds the command and the functions for this machine.
func writeNative(out string) error {
	return goBuild(runtime.GOOS+"/"+runtime.GOARCH, "", out+string(filepath.Separator), "./cmd/imprint", "./functions/...")
}

func compile(pkg, platform, ldflags string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "imprint-dist")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "binary")
	if err := goBuild(platform, ldflags, binary, pkg); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// goBuild makes static binaries that depend on the source and the Go version,
// and not on the folder, the commit or the time. Everything is compiled with the
// same flags, so that the command and the functions share the build cache.
func goBuild(platform, ldflags, out string, packages ...string) error {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-tags=lambda.norpc", "-ldflags=-s -w -buildid= "+ldflags, "-o", out)
	cmd.Args = append(cmd.Args, packages...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("build %s for %s: %w", strings.Join(packages, " "), platform, err)
	}
	return nil
}

// write replaces a file at once, so that an interrupted build leaves no half of one.
func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path+".part", data, 0o644); err != nil {
		return err
	}
	if err := os.Rename(path+".part", path); err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}
