package lambda

import (
	"context"
	"time"

	"imprint/internal/sandbox/wire"
)

// pool is a function with its warm processes.
type pool struct {
	Function
	slots chan struct{}
	warm  []*process // guarded by Service.mu
}

type invocation struct {
	id, arn  string
	payload  []byte
	deadline time.Time
	result   chan Result
}

// admit runs an invocation if the account's concurrency has room for it.
func (s *Service) admit(f *pool, call *invocation) (Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if quota := s.config.Concurrency; quota > 0 && s.running >= quota {
		return Result{}, &wire.Error{Status: s.ThrottleStatus, Code: s.ThrottleCode, Message: "Rate Exceeded."}
	}
	s.running++
	s.mu.Unlock()
	result := s.run(f, call)
	s.mu.Lock()
	s.running--
	return result, nil
}

// run gives an invocation to a warm process, or starts one for it.
func (s *Service) run(f *pool, call *invocation) Result {
	f.slots <- struct{}{}
	defer func() { <-f.slots }()
	call.deadline, call.result = time.Now().Add(f.Timeout), make(chan Result, 1)
	ctx, cancel := context.WithDeadline(context.Background(), call.deadline)
	defer cancel()
	for {
		p := s.takeWarm(f)
		cold := p == nil
		if cold {
			var err error
			if p, err = s.start(f.Function); err != nil {
				return failure("Runtime.InvalidEntrypoint", "RequestId: %s Error: %v", call.id, err)
			}
		}
		select {
		case p.next <- call:
		case <-ctx.Done():
		case <-p.exited:
			if !cold {
				continue // It ended after its last answer, as a process does on a panic.
			}
		}
		return s.await(ctx, f, p, call)
	}
}

func (s *Service) await(ctx context.Context, f *pool, p *process, call *invocation) Result {
	select {
	case result := <-call.result:
		s.mu.Lock()
		defer s.mu.Unlock()
		f.warm = append(f.warm, p)
		return result
	case <-ctx.Done():
		p.kill()
		return failure("Sandbox.Timedout", "RequestId: %s Error: Task timed out after %.2f seconds", call.id, f.Timeout.Seconds())
	case <-p.exited:
	}
	select {
	case result := <-call.result:
		return result
	case result := <-p.initError:
		return result
	default:
	}
	if p.exitError == nil {
		return failure("Runtime.ExitError", "RequestId: %s Error: Runtime exited without providing a reason", call.id)
	}
	return failure("Runtime.ExitError", "RequestId: %s Error: Runtime exited with error: %v", call.id, p.exitError)
}

func (s *Service) takeWarm(f *pool) *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(f.warm) == 0 {
		return nil
	}
	p := f.warm[len(f.warm)-1]
	f.warm = f.warm[:len(f.warm)-1]
	return p
}
