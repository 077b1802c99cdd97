package appconfig

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appconfig"
	"github.com/aws/aws-sdk-go-v2/service/appconfig/types"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
)

// Warn implements driver.Warner. It names the flags that a running experiment
// overrides. A failed look is only logged, since a region may have no experiments.
func (d *Driver) Warn(ctx context.Context, t driver.Target, c driver.Channel) (warnings []string) {
	if p, known := t.Detail.(profile); known && !p.flags {
		return nil
	}
	out, err := d.client.ListExperimentDefinitions(ctx, &appconfig.ListExperimentDefinitionsInput{
		ApplicationIdentifier: &t.IDs[0], ConfigurationProfileIdentifier: &t.IDs[1], EnvironmentIdentifier: &c.ID,
		Status: types.ExperimentDefinitionStatusActive,
	})
	if err != nil {
		slog.WarnContext(ctx, "could not look for experiments", "target", t.Key(), "error", err)
		return nil
	}
	for _, e := range out.Items {
		warnings = append(warnings, contract.OneLine(fmt.Sprintf(
			"experiment %q overrides flag %s in environment %s: its audience gets the released value only once it is stopped",
			aws.ToString(e.Name), aws.ToString(e.FlagKey), c.Name)))
	}
	return warnings
}
