package engine

import (
	"context"

	"imprint/shared/contract"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// configurePlan merges settings into the target's or one channel's.
type configurePlan struct {
	job *model.Job
	// channel is nil for the target's settings.
	channel *model.Channel
	merged  contract.Settings
}

func planConfigure(ctx context.Context, v *view, j *model.Job) (plan, error) {
	r := j.Request
	if r.Channel == "" {
		p := &configurePlan{job: j, merged: v.state.Settings.Merge(r.Settings)}
		j.Settings = v.e.Defaults.Merge(p.merged)
		return p, nil
	}
	if err := v.catalog.Introduce(ctx); err != nil {
		return nil, err
	}
	c, err := v.channels.Look(ctx, r.Channel, r.Settings)
	if err != nil {
		return nil, err
	}
	if j.MadeBy.Before(c.RetiredAt) {
		return nil, errRetired(j)
	}
	p := &configurePlan{job: j, channel: c.Channel, merged: c.Settings.Merge(r.Settings)}
	j.Settings = v.e.Defaults.Merge(v.state.Settings).Merge(p.merged)
	// A channel that Imprint is to create can be set up beforehand.
	effective := contract.Effective(j.Settings)
	planned := !v.traits.SharedChannels && (effective.CreateChannel || effective.HostedZoneID != nil)
	if !c.AWS.Exists && !c.Managed && !planned {
		return nil, v.noChannel(r.Target, r.Channel, true)
	}
	return p, nil
}

func (p *configurePlan) preview(context.Context, *view) (any, error) { return configured(p.job), nil }

func (p *configurePlan) apply(_ context.Context, s *session) error {
	if c := p.channel; c == nil {
		s.state.Settings = p.merged
	} else {
		p.job.Channel, c.Settings, c.Managed = &model.Named{ID: c.ID, Name: c.Name}, p.merged, true
	}
	s.state.Manage(p.job)
	s.verify = true
	p.job.Finish("")
	return nil
}

func configured(j *model.Job) contract.ConfigureResult {
	return contract.ConfigureResult{
		Target: j.Request.Target, Channel: report.OrNil(j.Request.Channel), Settings: contract.Effective(j.Settings),
	}
}
