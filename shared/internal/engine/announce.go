package engine

import (
	"context"
	"maps"
	"slices"

	"imprint/shared/internal/event"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// announce tells the world, and only then takes finished jobs out of the inbox.
func (s *session) announce(ctx context.Context) {
	if s.stopped != nil {
		return
	}
	err := s.retry(ctx, func() error {
		if err := s.writeParameters(ctx); err != nil {
			return err
		}
		return s.sendEvents(ctx)
	})
	for _, j := range s.state.Jobs {
		if err != nil {
			if j.Done || j.ID == s.own {
				s.troubled(ctx, j, err)
			}
			continue
		}
		j.Events, j.Parked = nil, j.Parked || j.Rolling() && j.Tries == 0
		if j.Done {
			s.tx.Finish(j)
		}
	}
}

// sendEvents tells only what has been saved.
func (s *session) sendEvents(ctx context.Context) error {
	var events []event.Event
	for _, j := range s.state.Jobs {
		events = append(events, j.Events...)
	}
	if len(events) == 0 {
		return nil
	}
	if !s.tx.Leased() || s.tx.Changed() {
		if err := s.save(ctx); err != nil {
			return err
		}
	}
	return s.e.Bus.Send(ctx, events...)
}

func (v *view) desiredParameters() []report.Parameter {
	return report.Parameters(v.e.Prefix, v.state, v.drv)
}

// writeParameters trusts a value only if both the ledger and SSM have it: a
// read can be stale, and a parameter can be changed from outside.
func (s *session) writeParameters(ctx context.Context) error {
	desired, known := s.desiredParameters(), s.state.Parameters
	differs := func(p report.Parameter) bool { return known[p.Name] != p.Value }
	if !s.verify && len(desired) == len(known) && !slices.ContainsFunc(desired, differs) {
		return nil
	}
	current, err := s.e.Parameters.Get(ctx, report.Names(desired))
	if err != nil {
		return s.tolerate(err)
	}
	for _, p := range desired {
		if differs(p) || current[p.Name] != p.Value {
			if err := s.tolerate(s.putParameter(ctx, p)); err != nil {
				return err
			}
		}
	}
	return s.tolerate(s.deleteParameters(ctx, report.Names(desired)))
}

func (s *session) putParameter(ctx context.Context, p report.Parameter) error {
	// The name is saved first, so that retire finds it whatever happens.
	s.state.Parameters[p.Name] = ""
	err := s.write(ctx, lease.Change{
		Send: func(ctx context.Context) error { return s.e.Parameters.Put(ctx, p.Name, p.Value) },
		Landed: func(ctx context.Context) (bool, error) {
			current, err := s.e.Parameters.Get(ctx, []string{p.Name})
			return current[p.Name] == p.Value, err
		},
	})
	if err == nil {
		s.state.Parameters[p.Name] = p.Value
	}
	return err
}

// deleteParameters removes those that are no longer desired, apart from any that
// another target has written since under the same name.
func (s *session) deleteParameters(ctx context.Context, desired []string) error {
	isDesired := func(name string) bool { return slices.Contains(desired, name) }
	obsolete := slices.DeleteFunc(slices.Sorted(maps.Keys(s.state.Parameters)), isDesired)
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
		return current[name] != "" && slices.ContainsFunc(states, func(other *model.State) bool {
			return other.Target.Key() != s.state.Target.Key() && other.Parameters[name] == current[name]
		})
	})
	err = s.write(ctx, lease.Change{
		Send: func(ctx context.Context) error { return s.e.Parameters.Delete(ctx, obsolete) },
		Landed: func(ctx context.Context) (bool, error) {
			left, err := s.e.Parameters.Get(ctx, obsolete)
			return len(left) == 0, err
		},
	})
	if err == nil {
		maps.DeleteFunc(s.state.Parameters, func(name, _ string) bool { return !isDesired(name) })
	}
	return err
}

// tolerate turns a refusal by SSM into a warning. The release stands, and
// status names the stale parameter.
func (s *session) tolerate(err error) error {
	if !s.final(err) {
		return err
	}
	for _, j := range s.state.Jobs {
		if j.Done {
			j.Warn("a parameter is stale: " + err.Error())
		}
	}
	return nil
}
