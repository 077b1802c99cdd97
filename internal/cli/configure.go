package cli

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"imprint/shared/contract"
)

func (a *app) configure() *cobra.Command {
	r := newRequest(contract.Configure)
	var unset []string
	cmd := &cobra.Command{
		Use:   "configure TARGET [--channel CHANNEL] [KEY=VALUE...] [--unset KEY]",
		Short: "Store settings for a target or a channel, and print the effective ones",
		Long: `Store settings that every later request uses, uploads included. With no change,
only print the effective settings.

  prune, create_channel, allow_warnings, allow_breaking   true or false
  keep, keep_days, ttl, bake_minutes                      a whole number
  hosted_zone_id, strategy, import_base_path              text
  default_integration                                     a function's ARN or a URL
  alarms                                                  name,name or a JSON list
  canary                                                  10:5,50 or a JSON list
  variables                                               a JSON object, or --var

The variables given replace all the stored ones.`,
		Example: `  imprint configure rest-api/orders --channel prod canary=10:5,50:5 alarms=orders-errors
  imprint configure appconfig/shop/flags keep=20 --unset keep_days`,
		Args: takes(1, math.MaxInt),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if err := r.settings.edit(args[1:], unset); err != nil {
				return err
			}
			r.Target = args[0]
			// Only reading needs no more than the read alias.
			r.DryRun = r.DryRun || len(r.settings) == 0
			return ask(ctx, a, r, a.printSettings)
		}),
	}
	a.channelFlag(cmd, r, "configure this `CHANNEL` instead of the target")
	cmd.ValidArgsFunction = a.completeSettings
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "remove a stored `KEY`; repeatable")
	_ = cmd.RegisterFlagCompletionFunc("unset", cobra.FixedCompletions(settingKeys(""), cobra.ShellCompDirectiveNoFileComp))
	r.settings.varFlag(cmd)
	r.writeFlags(cmd)
	return cmd
}

func (s settings) edit(pairs, unset []string) error {
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return usagef("%q is not KEY=VALUE; a channel goes after --channel", pair)
		}
		if err := s.set(key, value); err != nil {
			return usagef("%s: %w", key, err)
		}
	}
	for _, key := range unset {
		if s[key] != nil {
			return usagef("%s is both set and unset", key)
		}
		s[key] = nil
	}
	return nil
}

// printedSettings reads a ConfigureResult without knowing its keys.
type printedSettings struct {
	Settings map[string]json.RawMessage `json:"settings"`
}

func (a *app) printSettings(result printedSettings) {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(result.Settings)) {
		var value string
		if raw := result.Settings[key]; json.Unmarshal(raw, &value) != nil {
			value = string(raw)
		}
		rows = append(rows, []string{key, value})
	}
	a.out.table("SETTING|VALUE", rows)
}
