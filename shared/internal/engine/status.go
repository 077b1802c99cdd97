package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// status reports one target, or every managed one.
func (e *Engine) status(ctx context.Context, r contract.Request) (contract.StatusResult, error) {
	q := statusQuery{e: e, request: r, out: contract.StatusResult{
		Targets: []contract.TargetStatus{}, Channels: []contract.ChannelStatus{},
		Refused: []contract.Refusal{}, Warnings: []string{},
	}}
	states, err := e.Ledger.States(ctx)
	if err == nil && r.Target == "" {
		err = q.all(ctx, states)
	} else if err == nil {
		err = q.one(ctx, states)
	}
	return q.out, err
}

type statusQuery struct {
	e       *Engine
	request contract.Request
	out     contract.StatusResult
}

func (q *statusQuery) one(ctx context.Context, states []*model.State) error {
	t, err := q.e.locate(ctx, q.request.Target)
	if isMissing(err) {
		q.out.Refused, err = q.e.refusedBeforeCreation(ctx, t, q.request.Target, err)
		return err
	}
	if err != nil {
		return err
	}
	var inherited []contract.Drift
	for _, old := range states {
		namesake := old.Target.Key() != t.Key() && model.ByName(t) != "" && model.ByName(old.Target) == model.ByName(t)
		if !old.Managed || !namesake {
			continue
		}
		if _, err := q.e.resolve(ctx, old.Target.Key()); isMissing(err) {
			inherited = append(inherited, recreated(old.Target, t))
		}
	}
	return q.add(ctx, t, inherited)
}

// all goes on past a target that cannot be read.
func (q *statusQuery) all(ctx context.Context, states []*model.State) error {
	refused, err := q.e.Ledger.Refusals(ctx)
	if err != nil {
		return err
	}
	q.out.Refused = append(q.out.Refused, refused...)
	for _, state := range states {
		if !state.Managed {
			q.out.Refused = append(q.out.Refused, state.Refused...)
		} else if err := q.add(ctx, state.Target, nil); err != nil {
			q.out.Warnings = append(q.out.Warnings, state.Name()+": "+err.Error())
		}
	}
	slices.SortFunc(q.out.Refused, func(a, b contract.Refusal) int { return b.At.Compare(a.At) })
	return nil
}

// refusedBeforeCreation returns the refused uploads that would have created a
// target. If there are none, it returns the target's NotFound.
func (e *Engine) refusedBeforeCreation(ctx context.Context, t driver.Target, spelling string, missing error) (
	[]contract.Refusal, error,
) {
	if _, ok := e.Drivers[t.Kind].(driver.Founder); !ok {
		return nil, missing
	}
	refused, err := e.Ledger.Refusals(ctx)
	refused = slices.DeleteFunc(refused, func(r contract.Refusal) bool { return r.Target == nil || *r.Target != spelling })
	if err == nil && len(refused) == 0 {
		err = missing
	}
	return refused, err
}

// add adds a target to the result.
func (q *statusQuery) add(ctx context.Context, t driver.Target, inherited []contract.Drift) error {
	v, err := q.e.read(ctx, t, nil)
	if err != nil {
		return err
	}
	f, err := inspect(ctx, v)
	// Parameters lag while there is work, which is no drift.
	if err == nil && !f.gone && len(v.state.Jobs) == 0 {
		err = f.parameters(ctx, v)
	}
	if err != nil {
		return err
	}
	f.target = append(f.target, inherited...)
	channels, err := q.channels(ctx, v, f)
	if err != nil {
		return err
	}
	name, out := cmp.Or(q.request.Target, v.state.Name()), &q.out
	for _, c := range channels {
		out.Channels = append(out.Channels, report.Channel(v.state, report.Sighting{
			Target: name, Channel: c, AWS: v.channels.Seen(c.ID), Fields: v.drv.Fields(c.Live.ID),
			Drift: slices.Concat(f.channels[c.ID], f.target), Number: v.catalog.SavedNumber,
		}))
	}
	out.Targets = append(out.Targets, contract.TargetStatus{
		Target: name, ID: t.Key(), LatestVersion: report.OrNil(v.state.Latest.Number),
		Pending: len(v.state.Jobs), Drift: report.List(f.target),
	})
	out.Refused = append(out.Refused, v.state.Refused...)
	out.Warnings = append(out.Warnings, report.VersionLimit(v.state, v.traits)...)
	for _, j := range v.state.Jobs {
		if j.Trouble != "" {
			out.Warnings = append(out.Warnings,
				fmt.Sprintf("%s: a pending %s is being tried again: %s", name, j.Request.Action, j.Trouble))
		}
	}
	return nil
}

// channels returns those that the request asks about. The ones that Imprint does
// not manage are listed only if it names the target.
func (q *statusQuery) channels(ctx context.Context, v *view, f *findings) ([]*model.Channel, error) {
	r, channels := q.request, v.state.ManagedChannels()
	if r.Target == "" || f.gone {
		return channels, nil
	}
	if r.Channel != "" {
		c, err := v.look(ctx, r.Channel)
		if err == nil && !c.AWS.Exists && !c.Managed {
			err = v.noChannel(r.Target, r.Channel, false)
		}
		return []*model.Channel{c.Channel}, err
	}
	others, err := onlyRefused(ctx, v)
	if err != nil {
		return nil, err
	}
	others = append(others, f.listed...)
	slices.SortFunc(others, func(a, b driver.Channel) int { return cmp.Compare(a.ID, b.ID) })
	v.channels.Note(others...)
	for _, seen := range others {
		c, err := v.look(ctx, seen.ID)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(channels, c.Channel) {
			channels = append(channels, c.Channel)
		}
	}
	return channels, nil
}

// onlyRefused reads the channels that have had nothing but a refusal.
func onlyRefused(ctx context.Context, v *view) (channels []driver.Channel, _ error) {
	for _, refusal := range v.state.Refused {
		if refusal.Channel == nil || cmp.Or(v.state.Channel(*refusal.Channel), &model.Channel{}).Managed {
			continue
		}
		if seen, err := v.channels.Read(ctx, *refusal.Channel, contract.Settings{}); seen.Exists {
			channels = append(channels, seen)
		} else if contract.TypeOf(err).Retryable() {
			return nil, err
		}
	}
	return channels, nil
}
