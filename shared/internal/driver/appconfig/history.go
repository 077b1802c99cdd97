package appconfig

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appconfig/types"

	"imprint/shared/internal/driver"
	"imprint/shared/internal/driver/lookup"
)

// ServedBefore implements driver.Historian. It leaves out an experiment's
// deployments, and those by a label that no longer fits exactly one version.
func (d *Driver) ServedBefore(ctx context.Context, t driver.Target, c driver.Channel, limit int) ([]string, error) {
	var earlier []string
	for item, err := range d.completed(ctx, t, c) {
		var ids []string
		if err == nil && !is(item.Type, types.DeploymentTypeManaged) {
			ids, err = d.meanings(ctx, t, item.ConfigurationVersion)
		}
		if err != nil {
			return nil, err
		}
		if len(ids) == 1 && ids[0] != c.Serving && !slices.Contains(earlier, ids[0]) {
			earlier = append(earlier, ids[0])
		}
		if len(earlier) == limit {
			break
		}
	}
	return earlier, nil
}

// completed lists the target's completed deployments, from the one that the
// channel serves back to the oldest.
func (d *Driver) completed(ctx context.Context, t driver.Target, c driver.Channel) lookup.List[types.DeploymentSummary] {
	h, _ := c.Handle.(handle)
	return func(yield func(types.DeploymentSummary, error) bool) {
		if h.served == 0 {
			return
		}
		for item, err := range d.deployments(ctx, t, c.ID) {
			if err == nil && item.ConfigurationProfileId == nil {
				item, err = d.summary(ctx, t, c.ID, item.DeploymentNumber)
			}
			own := aws.ToString(item.ConfigurationProfileId) == t.IDs[1]
			held := own && item.DeploymentNumber <= h.served && is(item.State, complete)
			if (held || err != nil) && !yield(item, err) {
				return
			}
		}
	}
}
