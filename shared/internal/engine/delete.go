package engine

import (
	"context"
	"slices"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/pace"
)

// Deleting goes in batches, each of which begins with a list of all versions.
// A batch gives way to any request that has come, so a release never waits long.
const (
	deleteBatch = 30
	// deleteTime keeps a batch within one lease, and a rollout's steps on time.
	deleteTime = 30 * time.Second
	// giveWayEvery is how often a batch looks for other requests.
	giveWayEvery = time.Second
)

// deleteVersions deletes a batch and reports whether that was all. A version
// that AWS refuses to delete goes to refused, which may let the rest go on.
func (s *session) deleteVersions(ctx context.Context, j *ledger.Job, doomed []*ledger.Version, refused func(*ledger.Version, error) error) (done bool, err error) {
	b := batch{began: time.Now(), looked: time.Now()}
	for i, v := range doomed {
		if deadline.Near(ctx, 0) || i == deleteBatch || i > 0 && !s.keepDeleting(ctx, j, &b) {
			s.wakeAt(j, s.now().Add(b.Pause()))
			return false, nil
		}
		if err := s.deleteVersion(b.Count(ctx), j, v); err != nil {
			if s.stopped != nil || contract.TypeOf(err).Retryable() {
				return false, err
			}
			if err := refused(v, err); err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

type batch struct {
	pace.Pace
	began, looked time.Time
}

// keepDeleting waits until the pace allows the next delete, and reports whether
// the batch may go on.
func (s *session) keepDeleting(ctx context.Context, j *ledger.Job, b *batch) bool {
	for time.Since(b.began)+b.Pause() < deleteTime && !deadline.Near(ctx, b.Pause()) {
		if time.Since(b.looked) >= giveWayEvery {
			b.looked = time.Now()
			inbox, err := s.Jobs(ctx)
			if err != nil || slices.ContainsFunc(inbox, func(other *ledger.Job) bool { return other.ID != j.ID && (!other.Parked || other.Done) }) {
				return false
			}
		}
		if b.Pause() == 0 {
			return true
		}
		_ = deadline.Sleep(ctx, min(b.Pause(), giveWayEvery)) // An ended context ends the loop.
	}
	return false
}

func (s *session) deleteVersion(ctx context.Context, j *ledger.Job, v *ledger.Version) error {
	purge := j.Request.Action == contract.Retire
	if !purge {
		if err := s.learn(ctx, v); err != nil {
			return err
		}
	}
	absent := func(ctx context.Context) (bool, error) {
		delete(s.existing, v.Ref)
		ok, err := s.exists(ctx, v.Ref)
		return !ok, err
	}
	if !slices.Contains(j.Removal.Versions, v.Number) {
		j.Removal.Versions = append(j.Removal.Versions, v.Number)
	}
	s.PutJob(j)
	err := s.write(ctx, absent, func(ctx context.Context) error {
		if s.traits.ReissuesIDs {
			if gone, err := absent(ctx); gone || err != nil {
				return err
			}
		}
		return s.drv.Delete(ctx, s.Target, v.ID, purge && s.traits.SharedChannels)
	})
	if err == nil {
		v.Gone, v.Pruned, s.existing[v.Ref], j.Removal.At = true, true, false, s.now()
		s.keep(v)
	} else if s.stopped == nil && !contract.TypeOf(err).Retryable() {
		j.Removal.Versions = slices.DeleteFunc(j.Removal.Versions, func(n int64) bool { return n == v.Number })
	}
	return err
}
