package lambda

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"imprint/internal/sandbox/gateway"
	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

// process is one execution environment, with a Runtime API of its own.
type process struct {
	next      chan *invocation
	current   atomic.Pointer[invocation]
	initError chan Result
	cancel    context.CancelFunc
	exited    chan struct{}
	exitError error // set before exited is closed
}

func (p *process) kill() {
	p.cancel()
	<-p.exited
}

// start begins a cold start. A program that cannot be run shows as an exit.
func (s *Service) start(f Function) (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cmd := s.config.Launch(f.ShortName)
	if s.ctx.Err() != nil {
		return nil, errors.New("the sandbox is closed")
	}
	listener, err := wire.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s.started++
	accessKey := gateway.AccessKey(f.ShortName, strconv.Itoa(s.started))
	ctx, cancel := context.WithCancel(s.ctx)
	p := &process{next: make(chan *invocation), initError: make(chan Result, 1), cancel: cancel, exited: make(chan struct{})}
	s.processes[accessKey] = p

	logs := &lineWriter{to: s.config.Logs, prefix: f.ShortName + ": "}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = logs, logs, time.Second
	cmd.Env = append(cmd.Env, s.environment(f, accessKey, listener.Addr().String())...)
	server := wire.Serve(listener, p.runtimeAPI())
	s.alive.Go(func() {
		p.exitError = s.supervise(ctx, cmd, f)
		cancel()
		logs.flush()
		_ = server.Close()
		s.mu.Lock()
		delete(s.processes, accessKey)
		s.mu.Unlock()
		close(p.exited)
	})
	return p, nil
}

// supervise runs cmd until it exits or ctx ends.
func (s *Service) supervise(ctx context.Context, cmd *exec.Cmd, f Function) error {
	// The kernel ties a child to the thread that started it, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	if s.config.LimitMemory {
		go limitMemory(ctx, cmd.Process, f.MemoryMB)
	}
	return cmd.Wait()
}

// limitMemory kills a process soon after its resident memory has passed the limit.
func limitMemory(ctx context.Context, p *os.Process, limitMB int) {
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid))
		_, peak, _ := bytes.Cut(status, []byte("VmHWM:"))
		var kilobytes int
		if _, err := fmt.Sscan(string(peak), &kilobytes); err == nil && kilobytes > limitMB<<10 {
			_ = p.Kill()
		}
	}
}

// environment inherits nothing, so no real credentials, profile or proxy can
// reach a function.
func (s *Service) environment(f Function, accessKey, runtimeAPI string) []string {
	var env []string
	for name, value := range f.Environment {
		env = append(env, name+"="+value)
	}
	return append(env,
		"AWS_LAMBDA_RUNTIME_API="+runtimeAPI,
		"AWS_LAMBDA_FUNCTION_NAME="+f.Name,
		"AWS_LAMBDA_FUNCTION_VERSION="+latest,
		"AWS_LAMBDA_FUNCTION_MEMORY_SIZE="+strconv.Itoa(f.MemoryMB),
		"AWS_LAMBDA_LOG_GROUP_NAME=/aws/lambda/"+f.Name,
		"AWS_REGION="+sim.Region,
		"AWS_DEFAULT_REGION="+sim.Region,
		"AWS_ACCESS_KEY_ID="+accessKey,
		"AWS_SECRET_ACCESS_KEY=sandbox",
		"AWS_ENDPOINT_URL="+s.config.Endpoint,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE="+os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"TZ=UTC",
	)
}

// lineWriter passes on whole lines, so that processes do not interleave within one.
type lineWriter struct {
	to      io.Writer
	prefix  string
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.partial = append(w.partial, p...)
	for {
		line, rest, found := bytes.Cut(w.partial, []byte("\n"))
		if !found {
			return len(p), nil
		}
		fmt.Fprintf(w.to, "%s%s\n", w.prefix, line)
		w.partial = rest
	}
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		_, _ = w.Write([]byte("\n"))
	}
}
