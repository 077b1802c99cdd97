package engine

import (
	"context"
	"fmt"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
	"imprint/shared/internal/tracker"
)

// releasePlan sends a channel to a version. Publish, release and rollback differ
// only in how they come to one.
type releasePlan struct {
	job     *model.Job
	channel tracker.Channel
	version *model.Version
	// alarms are those that the release will watch.
	alarms []string
}

func planRelease(ctx context.Context, v *view, j *model.Job) (_ plan, err error) {
	p, r := &releasePlan{job: j}, j.Request
	if p.channel, err = v.channelOf(ctx, j, true); err != nil {
		return nil, err
	}
	if r.Version != nil {
		p.version, err = v.catalog.Numbered(ctx, r.Target, *r.Version)
	} else {
		p.version, err = v.servedBy(ctx, r.Target, r.FromChannel)
	}
	if err == nil && !p.channel.Serves(p.version.Ref) {
		err = v.require(ctx, r, p.version.Ref)
	}
	if err == nil {
		p.alarms, err = guard{view: v, job: j, channel: p.channel, version: p.version}.release(ctx)
	}
	if err != nil {
		return nil, err
	}
	p.noteOutside(ctx, v)
	// A permission may be for one stage only, so each stage needs its own look.
	if editor, ok := v.drv.(driver.Editor); ok && p.version.Document.Key != "" {
		if doc, err := v.docs.Get(ctx, p.version.Document); err == nil {
			j.Warn(editor.Advise(ctx, v.state.Target, doc, r.Channel)...)
		}
	}
	return p, nil
}

// noteOutside warns of going to a version made under other API settings. It
// never fails, since it must not stand in the way of a rollback.
func (p *releasePlan) noteOutside(ctx context.Context, v *view) {
	editor, ok := v.drv.(driver.Editor)
	if !ok || p.version.Outside == "" {
		return
	}
	if outside, _, err := editor.Inspect(ctx, v.state.Target, nil, v.state.Memory); err == nil && outside != p.version.Outside {
		p.job.Warnf("the API's own settings, such as its resource policy, have changed since %s was made, "+
			"and it may still carry the old ones: publish its document again to deploy it with today's", p.version.Name())
	}
}

func (p *releasePlan) preview(ctx context.Context, v *view) (any, error) {
	return v.forecast(ctx, p.job, p.version, p.channel.Live)
}

// apply makes the job the channel's newest request and starts its rollout,
// unless a newer request is in place or the channel needs no move.
func (p *releasePlan) apply(ctx context.Context, s *session) error {
	j, c := p.job, p.channel
	j.Version, j.Digest, j.Previous = p.version.Ref, p.version.Document.Digest, c.Live
	if c.Overtook(j) {
		s.journal.Conclude(j, contract.Superseded, "a newer request for "+s.traits.Noun+" "+c.Name+" came first")
		return nil
	}
	c.Managed, c.Drift, s.verify = true, nil, true
	c.Ask(j)
	s.state.Manage(j)
	if same := s.state.Heading(c.Channel, j.Version); same != nil && (!j.GoesBack() || same.GoesBack()) {
		j.Join(same)
		return nil
	}
	_, undoes := s.state.RollbackVersion(c.Channel)
	c.RolledBack, c.RolledBackIf = j.GoesBack(), 0
	p.displace(s)
	switch {
	case j.GoesBack():
		if j.Request.IfVersion != nil {
			c.RolledBackIf = *j.Request.IfVersion
		}
		if !undoes {
			c.Baked = c.Baked[:len(c.Baked)-1]
		}
	case c.Serves(j.Version) && (j.Version == c.Stable() || len(c.Moves) == 0):
		p.stay()
		return nil
	}
	j.Rollout = p.newRollout(s.view)
	s.journal.Progress(j, contract.Queued, "")
	return s.advance(ctx, j)
}

// displace ends the release that is under way on the channel.
func (p *releasePlan) displace(s *session) {
	j := p.job
	switch pending := s.state.Pending(p.channel.Channel); {
	case pending == nil:
	case j.GoesBack() && pending.Rollout.Started:
		j.Previous = pending.Version
		s.journal.Cancel(pending, contract.RolledBack, "rolled back"+j.AskedBy())
	default:
		s.journal.Cancel(pending, contract.Superseded,
			fmt.Sprintf("superseded by a %s of %s%s", j.Request.Action, j.Version.Name(), j.AskedBy()))
	}
}

// stay answers with the release by which the channel already came to the version.
func (p *releasePlan) stay() {
	j, c := p.job, p.channel
	c.MarkStable()
	j.Finish(contract.Live)
	if j.Previous = c.BeforeStable(); c.Arrival.Version == j.Version {
		j.ReleaseID, j.Previous = c.Arrival.ReleaseID, c.Arrival.Previous
	}
	if c.Last.State != contract.Live {
		c.Last = model.Summary{ReleaseID: j.ReleaseID, State: contract.Live}
	}
}

// newRollout fixes how the release will go. A way back to the stable version
// takes no steps and watches no alarm.
func (p *releasePlan) newRollout(v *view) *model.Rollout {
	j, c := p.job, p.channel
	settings := v.settings(c.Channel, j.Request.Settings)
	settings.Variables, settings.Alarms = nil, p.alarms
	switch {
	case j.GoesBack(), j.Version == c.Stable():
		settings.Canary, settings.Alarms, settings.BakeMinutes = nil, nil, 0
	case c.Live.IsZero() && len(settings.Canary) > 0:
		settings.Canary = nil
		j.Warn("this first release has nothing to compare with, so it skips the canary and goes straight live")
	}
	return &model.Rollout{Phase: model.Queued, Settings: settings, Fallback: c.Stable()}
}
