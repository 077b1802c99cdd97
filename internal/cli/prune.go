package cli

import (
	"context"

	"github.com/spf13/cobra"

	"imprint/shared/contract"
)

func pruneCommand(a *app) *cobra.Command {
	r := newRequest(contract.Prune)
	r.everyPage = true
	cmd := &cobra.Command{
		Use:   "prune [TARGET]",
		Short: "Delete the versions that are past retention",
		Long: `Delete the versions that are past both limits and not protected, and say why
the rest stay. With no target, prune everything managed.`,
		Example: `  imprint prune --dry-run
  imprint prune rest-api/orders --keep 10 --keep-days 0`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeArgs(a.targets),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := r.locate(args); err != nil {
				return err
			}
			r.Wait = !r.DryRun
			return ask(ctx, a, r, a.printPruned)
		}),
	}
	r.writeFlags(cmd)
	r.settings.flags(cmd, "keep", "keep_days")
	cmd.Flags().BoolVar(&r.IncludeExternal, "include-external", false, "also prune versions that Imprint did not create")
	return cmd
}

func (t *terminal) printPruned(p contract.PruneResult) {
	t.warn(p.Warnings)
	deleted, total := "deleted", "Deleted %s and kept %d."
	if p.DryRun {
		deleted, total = "would delete", "Dry run: would delete %s and keep %d."
	}
	var rows [][]string
	for _, e := range p.Deleted {
		rows = append(rows, []string{e.Target, text(&e.Version), deleted, e.Reason})
	}
	for _, e := range p.Kept {
		rows = append(rows, []string{e.Target, text(&e.Version), "kept", e.Reason})
	}
	t.out.line(total, plural(len(p.Deleted), "version"), len(p.Kept))
	t.out.table("TARGET|VERSION|OUTCOME|REASON", rows)
}
