package engine

import (
	"context"
	"errors"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/deadline"
	"imprint/shared/internal/document"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/store"
)

// writeMargin is how long before the end of the lease a write must be over.
// AWS has no fencing, so this is what keeps two holders' writes apart.
const writeMargin = 15 * time.Second

// session is one turn at a target.
type session struct {
	*ledger.Hold
	e      *Engine
	drv    driver.Driver
	traits driver.Traits
	jobs   []*ledger.Job
	// own is the job whose caller is waiting in this invocation.
	own string

	// What has been read, so that each thing is read once.
	records  map[ledger.Ref]*ledger.Version
	existing map[ledger.Ref]bool
	observed map[string]driver.Channel
	bodies   map[string][]byte
	firing   map[string]bool

	// unrecorded holds the versions that this session added to the history.
	unrecorded map[ledger.Ref]bool
	// verify asks for the parameters to be read back even if none changed.
	verify bool

	// stopped says why the session may not go on. Its lease is left to expire.
	stopped error
	// trouble and wake are what drive reports.
	trouble error
	wake    time.Time
}

func (e *Engine) newSession(hold *ledger.Hold, own string) *session {
	drv := e.Drivers[hold.Target.Kind]
	return &session{
		Hold: hold, e: e, drv: drv, traits: drv.Traits(), own: own,
		records: map[ledger.Ref]*ledger.Version{}, existing: map[ledger.Ref]bool{},
		observed: map[string]driver.Channel{}, bodies: map[string][]byte{}, firing: map[string]bool{},
		unrecorded: map[ledger.Ref]bool{},
	}
}

// view opens a session without the lease.
func (e *Engine) view(ctx context.Context, t driver.Target) (*session, error) {
	hold, err := e.Ledger.Read(ctx, t)
	if err != nil {
		return nil, err
	}
	hold.Target = t
	s := e.newSession(hold, "")
	s.jobs, err = hold.Jobs(ctx)
	return s, err
}

func (s *session) now() time.Time { return s.e.Now() }

func (s *session) save(ctx context.Context) error {
	if s.stopped == nil {
		s.stopped = s.Save(ctx)
	}
	return s.stopped
}

// spill saves before the staged records outgrow one transaction. Call it only
// where the state so far is whole.
func (s *session) spill(ctx context.Context) error {
	if s.Unsaved() < store.MaxWrites*2/3 {
		return nil
	}
	return s.save(ctx)
}

// errPlanned ends a session without the lease at its first write.
var errPlanned = errors.New("a dry run goes no further")

// write is the only way in which a session changes AWS. It first saves, which
// records the intent and proves the lease, and it ends the call before the
// lease does. If the call gets no answer, landed may show that it took effect;
// otherwise it could still land at any moment, so the session stops and keeps
// others out until the lease expires.
func (s *session) write(ctx context.Context, landed func(context.Context) (bool, error), call func(context.Context) error) error {
	if !s.Leased() {
		return errPlanned
	}
	limited, cancel := context.WithTimeout(ctx, ledger.Lease-writeMargin)
	defer cancel()
	if err := s.save(limited); err != nil {
		return err
	}
	err := call(lease.Fence(limited, s.LeaseUntil.Add(-writeMargin)))
	if !errors.Is(err, driver.ErrUnknownOutcome) {
		return err
	}
	if landed != nil {
		if ok, readErr := landed(ctx); ok && readErr == nil {
			return nil
		}
	}
	s.stopped = err
	return err
}

// persist repeats a step that failed for a passing reason. Every step reads
// AWS before it writes, so a repeat does nothing twice.
func (s *session) persist(ctx context.Context, step func() error) error {
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		err := step()
		if !contract.TypeOf(err).Retryable() || errors.Is(err, driver.ErrThrottled) || s.stopped != nil ||
			pause > 400*time.Millisecond || deadline.Near(ctx, pause) || deadline.Sleep(ctx, jitter(pause)) != nil {
			return err
		}
		clear(s.observed)
	}
}

// wakeAt asks the invocation to give the job another step without waiting for
// the schedule.
func (s *session) wakeAt(j *ledger.Job, at time.Time) {
	if (s.own == "" || s.own == j.ID) && (s.wake.IsZero() || at.Before(s.wake)) {
		s.wake = at
	}
}

// document returns an archived document. The archive goes by bytes alone, which
// several digests and content types may share.
func (s *session) document(ctx context.Context, d ledger.Document) (document.Checked, error) {
	body, ok := s.bodies[d.Key]
	if !ok {
		var err error
		if body, err = s.e.Objects.Archived(ctx, d.Key); err != nil {
			return document.Checked{}, err
		}
		s.bodies[d.Key] = body
	}
	return document.Checked{Body: body, ContentType: d.ContentType, Digest: d.Digest}, nil
}
