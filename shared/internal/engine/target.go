package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
)

// missingTarget is a NotFound for the target itself, not for a part of it.
type missingTarget struct{ error }

func (m missingTarget) Unwrap() error { return m.error }

func isMissing(err error) bool { return errors.As(err, &missingTarget{}) }

// resolve finds a request's target in AWS. One that is missing has only names.
func (e *Engine) resolve(ctx context.Context, spelling string) (driver.Target, error) {
	target, err := contract.ParseTarget(spelling)
	if err != nil {
		return driver.Target{}, err
	}
	drv, ok := e.Drivers[target.Kind]
	if !ok {
		return driver.Target{}, contract.Errorf(contract.InvalidRequest,
			"this function does not serve %s targets: invoke %s-%s", target.Kind, e.Prefix, target.Kind.Function())
	}
	t, err := drv.Resolve(ctx, target.Parts)
	if contract.TypeOf(err) == contract.NotFound {
		return driver.Target{Kind: target.Kind, Names: target.Parts}, missingTarget{err}
	}
	return t, err
}

// locate is resolve for the actions that also serve a target that AWS no
// longer has.
func (e *Engine) locate(ctx context.Context, spelling string) (driver.Target, error) {
	t, err := e.resolve(ctx, spelling)
	if !isMissing(err) {
		return t, err
	}
	past, recallErr := e.recall(ctx, t)
	if past == nil {
		return t, cmp.Or(recallErr, err)
	}
	return past.Target, nil
}

// recall returns the target that went by the ids or names of a missing one: one
// still managed if there is one, or else the last to be retired, or else nil.
func (e *Engine) recall(ctx context.Context, missing driver.Target) (found *model.State, err error) {
	states, err := e.Ledger.States(ctx)
	for _, s := range states {
		better := found == nil || !found.Managed && (s.Managed || s.RetiredAt.After(found.RetiredAt))
		if better && goesBy(s.Target, missing) {
			found = s
		}
	}
	return found, err
}

func goesBy(t, missing driver.Target) bool {
	if t.Kind != missing.Kind || len(t.Names) != len(missing.Names) {
		return false
	}
	for i, part := range missing.Names {
		if part != t.IDs[i] && part != t.Names[i] {
			return false
		}
	}
	return true
}

// managed returns the state of every managed target.
func (e *Engine) managed(ctx context.Context) ([]*model.State, error) {
	states, err := e.Ledger.States(ctx)
	return slices.DeleteFunc(states, func(s *model.State) bool { return !s.Managed }), err
}

// forEachTarget makes a call without a target into one for each managed target.
func (e *Engine) forEachTarget(ctx context.Context, c Call) ([]Call, error) {
	states, err := e.managed(ctx)
	calls := make([]Call, len(states))
	for i, state := range states {
		calls[i] = c
		calls[i].Target, calls[i].target = state.Name(), &state.Target
		for _, id := range []*string{&calls[i].RequestID, &calls[i].ID} {
			if *id != "" {
				*id += " " + state.Target.Key()
			}
		}
	}
	return calls, err
}
