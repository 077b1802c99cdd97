package engine

import (
	"context"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/catalog"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// publishPlan finds or makes the version of a job's document, and releases it if
// the job names a channel.
type publishPlan struct {
	// Its channel is zero if the job names none, and its version is nil if one has
	// to be made.
	releasePlan
	order catalog.Order
}

// readyToPublish ends an upload that a newer one has replaced, keeps a job that
// waits for its turn from reading AWS in vain, and settles any earlier attempt.
func (s *session) readyToPublish(ctx context.Context, j *model.Job) (bool, error) {
	if u := j.Upload; u != nil && j.Version.IsZero() {
		current, err := s.e.Objects.Current(ctx, u.Bucket, u.Key)
		if err != nil {
			return false, err
		}
		if u.Deleted = current == ""; !u.Deleted && current != u.Version {
			s.journal.Conclude(j, contract.Superseded, "a newer upload replaced "+u.Key)
			return false, nil
		}
	}
	if j.State == contract.Queued && s.state.Slot.After(s.now()) {
		s.wakeAt(j, s.state.Slot)
		return false, nil
	}
	err := s.catalog.Settle(ctx, s.write)
	return err == nil, err
}

func planPublish(ctx context.Context, v *view, j *model.Job) (_ plan, err error) {
	p := &publishPlan{releasePlan: releasePlan{job: j}}
	if err = v.catalog.Introduce(ctx); err == nil && j.Request.Channel != "" {
		p.channel, err = v.channelOf(ctx, j, true)
	}
	if err == nil {
		err = p.draft(ctx, v)
	}
	if err == nil {
		p.version, err = p.reusable(ctx, v)
	}
	if err != nil {
		return nil, err
	}
	g := guard{view: v, job: j, channel: p.channel, version: p.version, document: &p.order.Draft.Document}
	if p.channel.Channel != nil {
		p.alarms, err = g.release(ctx)
	} else if !p.order.Draft.Settings.AllowBreaking && g.ref() != v.state.Latest {
		err = g.breaking(ctx, v.state.Latest)
	}
	p.noteLeftovers(v)
	return p, err
}

// draft reads what the job would publish.
func (p *publishPlan) draft(ctx context.Context, v *view) (err error) {
	j, r := p.job, p.job.Request
	p.order = catalog.Order{Job: j, Draft: driver.Draft{
		Mark: model.NewID(), Description: r.Description, Snapshot: r.Snapshot, Channel: p.channel.AWS,
		Settings: v.settings(p.channel.Channel, r.Settings),
	}}
	draft := &p.order.Draft
	editor, edits := v.drv.(driver.Editor)
	if !r.Snapshot {
		draft.Document, err = v.docs.Get(ctx, j.Document)
	} else if draft.Document, err = editor.Snapshot(ctx, v.state.Target); err == nil {
		j.Warn(draft.Document.Warnings...)
		j.Document = v.docs.Add(v.state.Target.Key(), draft.Document)
	}
	if err == nil && edits {
		p.order.Outside, p.order.Memory, err = editor.Inspect(ctx, v.state.Target, draft, v.state.Memory)
	}
	return err
}

// reusable returns a retained version of the job's document, or nil. It
// prefers one that needs no move.
func (p *publishPlan) reusable(ctx context.Context, v *view) (*model.Version, error) {
	j, c := p.job, p.channel
	if !j.Version.IsZero() {
		return v.catalog.Record(ctx, j.Version)
	}
	var preferred []model.Ref
	if c.Channel != nil {
		preferred = append(preferred, c.Live)
		if pending := v.state.Pending(c.Channel); pending != nil {
			preferred = append(preferred, pending.Version)
		}
	}
	candidates, err := v.catalog.OfDocument(ctx, j.Document.Digest, p.order.Outside, preferred...)
	for _, version := range candidates {
		if j.Request.NewVersion && !version.Unclaimed {
			continue
		}
		// AWS refuses to delete a served version unless it reissues ids.
		if c.AWS.Serving == version.ID && !v.traits.ReissuesIDs {
			return version, nil
		}
		if ok, err := v.catalog.Exists(ctx, version.Ref); ok || err != nil {
			return version, err
		}
	}
	return nil, err
}

// noteLeftovers warns that reusing a version takes no import, and so does not
// undo what a later document set on the API itself.
func (p *publishPlan) noteLeftovers(v *view) {
	editor, ok := v.drv.(driver.Editor)
	if !ok || p.version == nil || p.order.Draft.Snapshot {
		return
	}
	if keys := editor.Leftovers(v.state.Target, p.order.Memory); len(keys) > 0 {
		p.job.Warnf("%s is reused without an import, so the API keeps what a later document set (%s): "+
			"set new_version to import this one again", p.version.Name(), strings.Join(keys, ", "))
	}
}

func (p *publishPlan) preview(ctx context.Context, v *view) (any, error) {
	p.job.Warn(report.VersionLimit(v.state, v.traits)...)
	if p.channel.Channel == nil {
		return v.forecast(ctx, p.job, p.version, v.state.Latest)
	}
	return p.releasePlan.preview(ctx, v)
}

func (p *publishPlan) apply(ctx context.Context, s *session) (err error) {
	j := p.job
	if p.version == nil {
		if p.version, err = s.create(ctx, p.order); p.version == nil {
			return err
		}
	}
	p.claim(ctx, s)
	s.state.Own(p.channel.Channel, j.Request.Owner)
	if p.channel.Channel == nil {
		j.Finish(contract.Published)
		return nil
	}
	return p.releasePlan.apply(ctx, s)
}

// claim makes the version the job's own and the target's latest.
func (p *publishPlan) claim(ctx context.Context, s *session) {
	j, version := p.job, p.version
	j.Version, j.Digest = version.Ref, version.Document.Digest
	if editor, ok := s.drv.(driver.Editor); ok {
		j.Warn(editor.Advise(ctx, s.state.Target, p.order.Draft.Document, j.Request.Channel)...)
	}
	j.Warn(report.VersionLimit(s.state, s.traits)...)
	if version.Unclaimed {
		version.Unclaimed, version.Document, version.Description = false, j.Document, j.Request.Description
		j.Created = true
		s.journal.Raise(j, contract.EventVersionCreated, contract.Published, "a new document was published")
	}
	s.catalog.Use(version)
	s.state.Publish(j)
	s.verify = true
}
