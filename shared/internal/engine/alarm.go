package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
	"imprint/shared/internal/rollout"
)

// alarmCache is Alarms that reads each alarm once.
type alarmCache struct {
	source Alarms
	asked  []string
	firing map[string]bool
}

func (a *alarmCache) Firing(ctx context.Context, names []string) (map[string]bool, error) {
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(a.asked, name) })
	if len(unread) == 0 {
		return a.firing, nil
	}
	firing, err := a.source.Firing(ctx, unread)
	if err == nil {
		maps.Copy(firing, a.firing)
		a.asked, a.firing = append(a.asked, unread...), firing
	}
	return a.firing, err
}

// Alarm passes an alarm's firing on to the releases that watch it.
func (e *Engine) Alarm(ctx context.Context, d Delivery, alarm string) (targets []driver.Target, err error) {
	inbox, err := e.Ledger.Inbox(ctx, "")
	for _, j := range inbox {
		if j.Watches(alarm) {
			c := d.call(contract.Request{Action: contract.Abort, Target: j.Request.Target})
			c.alarm, c.target, c.ID = alarm, &j.Target, d.ID+" "+j.TargetKey
			err = errors.Join(err, e.newIntake(c).accept(ctx))
		}
		// A composite alarm, or one of AppConfig's own, may have followed suit.
		if j.Rollout != nil {
			targets = append(targets, j.Target)
		}
	}
	return targets, err
}

// onAlarm acts on an alarm's event, which counts even if the alarm has cleared.
func (s *session) onAlarm(ctx context.Context, j *model.Job) error {
	for _, p := range s.state.Jobs {
		if !p.Watches(j.Alarm) || j.MadeBy.Before(p.Accepted) {
			continue
		}
		next, c := *p.Rollout, s.state.Channels[p.Channel.ID]
		if err := s.bar(ctx, c, rollout.Trip(&next, p.Version, c, rollout.Fired(j.Alarm))); err != nil {
			return err
		}
		*p.Rollout = next
	}
	j.Finish("")
	return nil
}

// bar keeps versions off a channel, with their documents unless the channel goes
// back to the same one.
func (v *view) bar(ctx context.Context, c *model.Channel, refs []model.Ref) error {
	for _, ref := range refs {
		bad, err := v.catalog.Record(ctx, ref)
		if err != nil {
			return err
		}
		good, err := v.catalog.Record(ctx, c.Stable())
		if err != nil {
			return err
		}
		if bad.Document.Digest == good.Document.Digest {
			c.Bar(model.Bar{Ref: ref})
		} else {
			c.Bar(model.Bar{Ref: ref, Digest: bad.Document.Digest})
		}
	}
	return nil
}
