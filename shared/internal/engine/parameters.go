package engine

import (
	"context"
	"maps"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/event"
	"imprint/shared/internal/ledger"
)

// wantedParameters derives every parameter from the state, so that writing
// them can be repeated at any time.
func (s *session) wantedParameters() map[string]string {
	wanted := map[string]string{}
	if !s.Managed {
		return wanted
	}
	add := func(target string, spellChannel func(*ledger.Channel) string) {
		put := func(path string, ref ledger.Ref) {
			if !ref.IsZero() && !ref.Foreign {
				wanted[s.e.Parameters.Name(target+"/"+path)] = s.drv.Parameter(ref.ID)
			}
		}
		put("latest", s.Latest)
		for _, ch := range s.managedChannels() {
			if channel := contract.KeyName(spellChannel(ch)); contract.IsName(channel) {
				put("live/"+channel, ch.Live)
			}
		}
		if s.drv.Fields("").TrafficPolicyID.Present {
			wanted[s.e.Parameters.Name(target+"/id")] = s.Target.IDs[0]
		}
	}
	add(s.Target.Key(), func(ch *ledger.Channel) string { return ch.ID })
	if named := byName(s.Target); s.Named && named != "" {
		add(named, func(ch *ledger.Channel) string { return ch.Name })
	}
	return wanted
}

// announce writes the parameters and sends the events of what has been saved.
func (s *session) announce(ctx context.Context) error {
	if wanted := s.wantedParameters(); s.verify || !maps.Equal(wanted, s.Parameters) {
		if err := s.writeParameters(ctx, wanted); err != nil {
			return err
		}
	}
	var events []event.Event
	for _, j := range s.jobs {
		events = append(events, j.Events...)
	}
	if len(events) == 0 {
		return nil
	}
	if s.Unsaved() > 0 {
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	return s.e.Bus.Send(ctx, events...)
}

// writeParameters trusts a value only if both the ledger and SSM have it: a
// read can be stale, and a parameter can be changed from outside.
func (s *session) writeParameters(ctx context.Context, wanted map[string]string) error {
	names := slices.Sorted(maps.Keys(wanted))
	current, err := s.e.Parameters.Get(ctx, names)
	if err != nil {
		return s.tolerate(err)
	}
	for _, name := range names {
		if value := wanted[name]; current[name] != value || s.Parameters[name] != value {
			if err := s.tolerate(s.putParameter(ctx, name, value)); err != nil {
				return err
			}
		}
	}
	return s.tolerate(s.deleteParameters(ctx, wanted))
}

// deleteParameters removes those that are no longer wanted, apart from any that
// another target has written since under the same name.
func (s *session) deleteParameters(ctx context.Context, wanted map[string]string) error {
	obsolete := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Parameters)), func(name string) bool { return wanted[name] != "" })
	if len(obsolete) == 0 {
		return nil
	}
	current, err := s.e.Parameters.Get(ctx, obsolete)
	if err != nil {
		return err
	}
	states, err := s.e.managed(ctx)
	if err != nil {
		return err
	}
	obsolete = slices.DeleteFunc(obsolete, func(name string) bool {
		return slices.ContainsFunc(states, func(other *ledger.State) bool {
			return other.Target.Key() != s.Target.Key() && current[name] != "" && other.Parameters[name] == current[name]
		})
	})
	err = s.write(ctx, func(ctx context.Context) (bool, error) {
		left, err := s.e.Parameters.Get(ctx, obsolete)
		return len(left) == 0, err
	}, func(ctx context.Context) error { return s.e.Parameters.Delete(ctx, obsolete) })
	if err == nil {
		maps.DeleteFunc(s.Parameters, func(name, _ string) bool { return wanted[name] == "" })
	}
	return err
}

func (s *session) putParameter(ctx context.Context, name, value string) error {
	// The name is saved first, so that retire finds it whatever happens.
	s.Parameters[name] = ""
	err := s.write(ctx, func(ctx context.Context) (bool, error) {
		current, err := s.e.Parameters.Get(ctx, []string{name})
		return current[name] == value, err
	}, func(ctx context.Context) error { return s.e.Parameters.Put(ctx, name, value) })
	if err == nil {
		s.Parameters[name] = value
	}
	return err
}

// tolerate turns a refusal by SSM into a warning. The release stands, and
// status names the stale parameter.
func (s *session) tolerate(err error) error {
	if err == nil || s.stopped != nil || contract.TypeOf(err).Retryable() {
		return err
	}
	for _, j := range s.jobs {
		if j.Done {
			warn(j, "a parameter is stale: "+err.Error())
		}
	}
	return nil
}
