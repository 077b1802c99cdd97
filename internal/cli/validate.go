package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"imprint/shared/contract"
	"imprint/shared/document"
)

// verdict is what validate prints with --json.
type verdict struct {
	Valid        bool               `json:"valid"`
	Digest       *string            `json:"digest"`
	SourceDigest *string            `json:"source_digest"`
	Problems     []document.Problem `json:"problems"`
	// Omitted counts the problems past the end of the list.
	Omitted  int      `json:"omitted"`
	Warnings []string `json:"warnings"`
}

func validateCommand(a *app) *cobra.Command {
	var kinds, schemas []string
	for _, kind := range document.Kinds() {
		kinds = append(kinds, string(kind))
	}
	r := newRequest(contract.Publish)
	cmd := &cobra.Command{
		Use:   "validate [KIND FILE]",
		Short: "Check a document as publish would, or the whole project",
		Long: "Check a document, and print each problem as file:line:column. FILE may be -.\n" +
			"KIND is one of " + strings.Join(kinds, ", ") + ".\n" +
			"With no arguments, check the project file and each of its documents in each\nenvironment.",
		Example: `  imprint validate
  imprint validate rest-api orders.yaml
  imprint validate feature-flags flags.json --var limit=5
  imprint validate config limits.yaml --schema limits.schema.json`,
		Args:              takes(2, 2),
		ValidArgsFunction: completeArgs(cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp), files),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if !slices.Contains(kinds, args[0]) {
				return usagef("unknown kind %q: expected one of %s", args[0], strings.Join(kinds, ", "))
			}
			kind := document.Kind(args[0])
			options, err := validateOptions(kind, r.settings, schemas)
			if err != nil {
				return err
			}
			source, err := a.readSource(ctx, kind, args[1], r.ContentType)
			var checked document.Checked
			if err == nil {
				checked, err = document.Validate(kind, source.Source, options)
			}
			return a.printVerdict(source.Name, checked, err)
		}),
	}
	r.settings.varFlag(cmd)
	r.settings.flags(cmd, "import_base_path", "default_integration", "allow_warnings")
	cmd.Flags().StringVar(&r.ContentType, "content-type", "", contentTypeHelp)
	cmd.Flags().StringArrayVar(&schemas, "schema", nil, "a JSON Schema `FILE` that a config document must meet; repeatable")
	orValidateProject(a, cmd, r.settings)
	return cmd
}

func validateOptions(kind document.Kind, s settings, schemas []string) (document.Options, error) {
	options := s.documentOptions(contract.EffectiveSettings{})
	if options.DefaultIntegration != "" && kind != document.RestAPI && kind != document.HTTPAPI {
		return options, usagef("--default-integration applies only to the kinds rest-api and http-api")
	}
	if !slices.Contains([]string{"", "ignore", "prepend", "split"}, options.BasePath) {
		return options, usagef("--import-base-path must be ignore, prepend or split")
	}
	if len(schemas) > 0 && kind != document.Config {
		return options, usagef("--schema applies only to the kind config")
	}
	for _, path := range schemas {
		schema, err := os.ReadFile(path)
		if err != nil {
			return options, contract.Errorf(contract.InvalidRequest, "%w", err)
		}
		options.Schemas = append(options.Schemas, string(schema))
	}
	return options, nil
}

func (t *terminal) printVerdict(name string, checked document.Checked, failure error) error {
	problems, omitted := document.Problems(failure)
	if failure != nil && len(problems) == 0 {
		return failure
	}
	v := verdict{
		Valid: failure == nil, Omitted: omitted,
		Problems: append([]document.Problem{}, problems...), Warnings: append([]string{}, checked.Warnings...),
	}
	if v.Valid {
		v.Digest, v.SourceDigest = &checked.Digest, &checked.SourceDigest
	}
	if t.json {
		if err := t.out.value(v); err != nil {
			return err
		}
	} else {
		t.warn(v.Warnings)
		for _, p := range problems {
			t.out.prose(nil, "%s", problemLine(name, p))
		}
		if v.Valid {
			t.out.line("%s: valid, %s", name, checked.Digest)
		}
	}
	if v.Valid {
		return nil
	}
	count := plural(len(problems)+omitted, "problem")
	if omitted > 0 {
		count += fmt.Sprintf(", of which the first %d are listed", len(problems))
	}
	return contract.Errorf(contract.InvalidDocument, "%s has %s", name, count)
}

// problemLine has the form that editors and CI annotators read. A problem of
// the whole document is placed at its start.
func problemLine(name string, p document.Problem) string {
	line := fmt.Sprintf("%s:%d:%d: ", cmp.Or(p.File, name), max(p.Line, 1), max(p.Column, 1))
	if p.Path != "" {
		line += p.Path + ": "
	}
	return line + p.Message
}
