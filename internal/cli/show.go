package cli

import (
	"context"

	"github.com/spf13/cobra"

	"imprint/shared/contract"
)

func showCommand(a *app) *cobra.Command {
	r := newRequest(contract.Show)
	cmd := &cobra.Command{
		Use:   "show TARGET [--version N | --channel CHANNEL]",
		Short: "Print a version's document",
		Long: `Print the document of one version, of what a channel serves, or of the latest
version. Redirected to a file, the output is the document byte for byte.`,
		Example: `  imprint show appconfig/shop/flags --channel prod
  imprint show rest-api/orders --version 3 > orders-3.yaml`,
		Args: takes(1, 1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := r.locate(args); err != nil {
				return err
			}
			if a.json {
				return ask(ctx, a, r, func(contract.ShowResult) {})
			}
			_, data, err := a.fetch(ctx, r)
			if err != nil {
				return err
			}
			return a.out.document(data)
		}),
	}
	a.channelFlag(cmd, r, "show what this `CHANNEL` serves")
	cmd.ValidArgsFunction = completeArgs(a.targets)
	cmd.Flags().Func("version", "show version `N`", setVersion(&r.Version))
	cmd.Flags().BoolVar(&r.Unfilled, "unfilled", false, "show the document as it was before its variables were filled")
	cmd.MarkFlagsMutuallyExclusive("version", "channel")
	return cmd
}

// fetch returns the version that a show request names, and its document.
func (a *app) fetch(ctx context.Context, r *request) (shown contract.ShowResult, data []byte, err error) {
	req, err := r.build()
	if err != nil {
		return shown, nil, err
	}
	if _, err := a.send(ctx, req, &shown); err != nil {
		return shown, nil, err
	}
	data, err = a.client.Document(ctx, shown)
	return shown, data, err
}
