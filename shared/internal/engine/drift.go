package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/event"
	"imprint/shared/internal/ledger"
)

// findings is the drift of one target.
type findings struct {
	// gone says that AWS no longer has the target, so nothing else was read.
	gone     bool
	target   []contract.Drift
	channels map[string][]contract.Drift
}

func driftf(t contract.DriftType, format string, args ...any) contract.Drift {
	return contract.Drift{Type: t, Message: contract.OneLine(fmt.Sprintf(format, args...))}
}

// inspect compares the ledger with AWS, in a number of calls that depends on
// the channels and not on the versions. It leaves every channel in s.observed.
func (s *session) inspect(ctx context.Context) (findings, error) {
	f := findings{channels: map[string][]contract.Drift{}}
	current, err := s.e.resolve(ctx, s.Target.Key())
	if isMissing(err) {
		return s.vanished(ctx)
	}
	if err != nil {
		return f, err
	}
	s.Target = current
	channels, err := s.drv.Channels(ctx, s.Target)
	if err != nil {
		return f, err
	}
	for _, c := range channels {
		s.observed[c.ID] = c
	}
	var outside string
	if editor, ok := s.drv.(driver.Editor); ok && s.Attempt == nil && s.Managed {
		if outside, _, err = editor.Inspect(ctx, s.Target, nil, s.Memory); err != nil {
			return f, err
		}
	}
	for _, ch := range s.managedChannels() {
		if _, _, err := s.look(ctx, ch.ID, contract.Settings{}); err != nil {
			return f, err
		}
		if f.channels[ch.ID], err = s.channelDrift(ctx, ch, outside); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (s *session) vanished(ctx context.Context) (findings, error) {
	f := findings{gone: true}
	if !s.Managed {
		return f, nil
	}
	f.target = append(f.target, driftf(contract.TargetDeleted, "%s was deleted outside Imprint: run imprint retire %s", spell(s.State), s.Target.Key()))
	if named := byName(s.Target); named != "" {
		successor, err := s.e.resolve(ctx, named)
		if err == nil {
			f.target[0] = recreated(s.Target, successor)
		} else if contract.TypeOf(err).Retryable() {
			return f, err
		}
	}
	return f, nil
}

func recreated(old, successor driver.Target) contract.Drift {
	return driftf(contract.TargetRecreated, "%s was destroyed and recreated as %s, which starts with no history or settings: publish to it, and run imprint retire %s",
		byName(old), successor.Key(), old.Key())
}

func (s *session) channelDrift(ctx context.Context, ch *ledger.Channel, outside string) ([]contract.Drift, error) {
	var drift []contract.Drift
	if ch.Drift != nil {
		drift = append(drift, *ch.Drift)
	}
	if f := s.observed[ch.ID].Failure; f != nil && !f.Undone && s.pending(ch) == nil {
		drift = append(drift, driftf(contract.ChannelFailed, "%s; release what it should serve", f.Reason))
	}
	if in := s.observed[ch.ID].Incoming; in != nil && !ours(ch, in) {
		drift = append(drift, driftf(contract.ChannelMoving, "%s %s has a canary or a rollout of %s that Imprint did not start: finish or remove it",
			s.traits.Noun, ch.Name, name(ledger.Ref{ID: in.Version})))
	}
	if ch.Live.IsZero() {
		return drift, nil
	}
	rollback, _ := s.rollbackVersion(ch)
	for _, ref := range slices.Compact([]ledger.Ref{ch.Live, rollback}) {
		if ref.IsZero() || ref.Foreign {
			continue
		}
		exists, err := s.exists(ctx, ref)
		if err != nil {
			return nil, err
		}
		if exists {
			continue
		}
		v, err := s.record(ctx, ref)
		if err != nil {
			return nil, err
		}
		role := "the rollback version of"
		if ref == ch.Live {
			role = "served by"
		}
		// Retention protects one step back, so after a rollback it may have taken the next.
		if !v.Pruned || ref == ch.Live {
			drift = append(drift, driftf(contract.VersionDeleted, "%s, %s %s %s, was deleted: publish its document again", name(ref), role, s.traits.Noun, ch.Name))
		}
	}
	live, err := s.record(ctx, ch.Live)
	if err == nil && outside != "" && live.Outside != "" && live.Outside != outside {
		drift = append(drift, driftf(contract.SettingsChanged,
			"the API's own settings have changed since %s was made, and %s %s does not have them: publish again", name(ch.Live), s.traits.Noun, ch.Name))
	}
	return drift, err
}

// parameterDrift adds the parameters that differ from what the state implies.
func (s *session) parameterDrift(ctx context.Context, f *findings) error {
	wanted := s.wantedParameters()
	names := slices.Sorted(maps.Keys(wanted))
	current, err := s.e.Parameters.Get(ctx, names)
	if err != nil {
		return err
	}
	for _, parameter := range names {
		if current[parameter] == wanted[parameter] {
			continue
		}
		drift := driftf(contract.StaleParameter, "parameter %s should be %s: the next publish or daily run repairs it", parameter, wanted[parameter])
		i := slices.IndexFunc(s.managedChannels(), func(ch *ledger.Channel) bool {
			return strings.HasSuffix(parameter, "/live/"+contract.KeyName(ch.ID)) || strings.HasSuffix(parameter, "/live/"+contract.KeyName(ch.Name))
		})
		if i < 0 {
			f.target = append(f.target, drift)
		} else {
			id := s.managedChannels()[i].ID
			f.channels[id] = append(f.channels[id], drift)
		}
	}
	return nil
}

type driftDetail struct {
	Target  string           `json:"target"`
	Drift   []contract.Drift `json:"drift"`
	Reason  string           `json:"reason"`
	Summary string           `json:"summary"`
}

func driftEvent(target string, drift []contract.Drift) event.Event {
	drift = drift[:min(len(drift), maxWarnings)]
	messages := make([]string, len(drift))
	for i, d := range drift {
		messages[i] = d.Message
	}
	reason := clip(strings.Join(messages, "; "))
	return event.New(contract.EventDriftDetected, driftDetail{
		Target: target, Drift: drift, Reason: reason, Summary: event.Summary(contract.EventDriftDetected, target, reason),
	})
}

// reportDrift is the daily look: it has the parameters repaired and announces
// other drift once. It never moves a channel.
func (s *session) reportDrift(ctx context.Context, j *ledger.Job) (gone bool, err error) {
	f, err := s.inspect(ctx)
	if err != nil {
		return false, err
	}
	// A deleted target's name may be another's now, with the parameters under it.
	s.verify = s.verify || !f.gone
	all := f.target
	for _, ch := range s.managedChannels() {
		all = append(all, f.channels[ch.ID]...)
	}
	reported := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, all)))
	if len(all) > 0 && reported != s.Reported {
		j.Events = append(j.Events, driftEvent(spell(s.State), all))
	}
	s.Reported = reported
	return f.gone, nil
}
