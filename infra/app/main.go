// App synthesizes Imprint's stack. The CDK CLI runs it through cdk.json, with
// the settings as context. With -template it needs no CLI, and writes a
// template that takes the settings, and the place of the zips, as parameters.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"imprint/infra/internal/resources"
	"imprint/internal/blueprint/settings"
)

const description = "Imprint: versioned publishing for API Gateway, AppConfig and Route 53 traffic policies"

func main() {
	functions := flag.String("functions", filepath.Join("dist", "functions"), "the `folder` of the functions' zips")
	template := flag.String("template", "", "write the standalone template to this `file`, or to standard output for -")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*functions, *template); err != nil {
		fmt.Fprintln(os.Stderr, "infra/app:", err)
		os.Exit(1)
	}
}

func run(functions, template string) error {
	if _, err := exec.LookPath(cmp.Or(os.Getenv("JSII_NODE"), "node")); err != nil {
		return errors.New("the CDK needs Node.js: put node on PATH, or install it with scripts/tools.sh nodejs")
	}
	defer jsii.Close()
	if template != "" {
		return writeTemplate(template)
	}
	if os.Getenv("CDK_OUTDIR") == "" {
		return errors.New("run this through the CDK CLI (cdk synth, cdk deploy), or give -template FILE")
	}
	return synthesize(awscdk.NewApp(nil), functions)
}

// synthesize names the stack after its prefix.
func synthesize(app awscdk.App, functions string) error {
	context, _ := app.Node().GetAllContext(nil).(map[string]any)
	values, err := settings.FromContext(context)
	if err != nil {
		return err
	}
	if err := resources.CheckZips(functions); err != nil {
		return err
	}
	stack := awscdk.NewStack(app, jsii.String(values.Get(settings.Prefix)), &awscdk.StackProps{Description: jsii.String(description)})
	resources.WithAssets(stack, values, functions)
	app.Synth(nil)
	return nil
}

func writeTemplate(path string) error {
	template, err := standalone()
	if err != nil {
		return err
	}
	if path == "-" {
		_, err = os.Stdout.Write(template)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, template, 0o644)
}

func standalone() ([]byte, error) {
	out, err := os.MkdirTemp("", "imprint-template")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(out)

	app := awscdk.NewApp(&awscdk.AppProps{Outdir: &out, AnalyticsReporting: jsii.Bool(false)})
	stack := awscdk.NewStack(app, jsii.String("imprint"), &awscdk.StackProps{
		Description: jsii.String(description),
		Synthesizer: awscdk.NewDefaultStackSynthesizer(&awscdk.DefaultStackSynthesizerProps{GenerateBootstrapVersionRule: jsii.Bool(false)}),
	})
	resources.WithParameters(stack)
	app.Synth(nil)
	return os.ReadFile(filepath.Join(out, *stack.TemplateFile()))
}
