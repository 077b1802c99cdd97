package engine

import (
	"context"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/model"
	"imprint/shared/internal/tracker"
)

// steerPlan promotes or aborts the release under way. The job only changes that
// release's course; its caller then follows the release itself.
type steerPlan struct {
	job, release *model.Job
	channel      tracker.Channel
}

func planSteer(ctx context.Context, v *view, j *model.Job) (_ plan, err error) {
	p := &steerPlan{job: j}
	if err := p.guard(ctx, v); err != nil {
		return nil, err
	}
	if p.channel, err = v.channelOf(ctx, j, true); err != nil {
		return nil, err
	}
	where, in := v.where(j, p.channel), p.channel.AWS.Incoming
	if p.release = v.state.Pending(p.channel.Channel); p.release == nil {
		return nil, contract.Errorf(contract.Conflict, "%s has no rollout to %s: see status, or use rollback", where, j.Request.Action)
	}
	r, stoppable := p.release.Rollout, in != nil && in.Stoppable
	switch {
	case p.promotes() && r.Phase == model.Undoing:
		return nil, contract.Errorf(contract.Conflict, "the rollout on %s is being undone: %s", where, r.Undo.Reason)
	case !p.promotes() && r.Started && r.Fallback.IsZero() && !stoppable:
		return nil, contract.Errorf(contract.Conflict, "%s has no earlier version to return to: publish a fix, or retire it", where)
	}
	return p, nil
}

func (p *steerPlan) promotes() bool { return p.job.Request.Action == contract.Promote }

// guard refuses what it can before the release catches up. Only then does a
// forced promote drop the alarms that the release would heed.
func (p *steerPlan) guard(ctx context.Context, v *view) (err error) {
	j := p.job
	if err = v.catalog.Introduce(ctx); err == nil {
		p.channel, err = v.look(ctx, j.Request.Channel)
	}
	if err == nil {
		err = guard{view: v, job: j, channel: p.channel}.order()
	}
	if err != nil {
		return err
	}
	if p.channel.Overtook(j) {
		return contract.Errorf(contract.Conflict,
			"%s has had a newer request than this %s: send it again if it still holds", v.where(j, p.channel), j.Request.Action)
	}
	release := v.state.Pending(p.channel.Channel)
	if release == nil || !j.Request.Force {
		return nil
	}
	watched := &release.Rollout.Settings.Alarms
	firing, err := v.alarms.Firing(ctx, *watched)
	*watched = slices.DeleteFunc(*watched, func(alarm string) bool { return firing[alarm] })
	return err
}

// preview ends on the version that the channel would come to rest on.
func (p *steerPlan) preview(ctx context.Context, v *view) (any, error) {
	from, to := p.channel.Live, p.release.Version
	if !p.promotes() {
		from, to = p.release.Version, p.release.Rollout.Fallback
	}
	version, err := v.catalog.Record(ctx, to)
	if err != nil {
		return nil, err
	}
	return v.forecast(ctx, p.job, version, from)
}

func (p *steerPlan) apply(_ context.Context, s *session) error {
	j, r, in := p.job, p.release.Rollout, p.channel.AWS.Incoming
	if p.promotes() {
		restart := in != nil && !in.Canary && in.Stoppable && !r.Promoted
		if r.Promote(restart); restart {
			j.Warn("AWS cannot hurry a deployment, so it was stopped and the version deployed at once")
		}
		s.journal.Progress(p.release, p.release.State, "promoted"+j.AskedBy())
	} else {
		r.TurnBack(model.Undo{State: contract.RolledBack, Reason: "aborted" + j.AskedBy()})
	}
	p.channel.Ask(j)
	j.Join(p.release)
	return nil
}
