// Package sandboxtest gives a test its own sandbox.
//
//	sb := sandboxtest.Start(t, sandboxtest.Functions("appconfig"))
//	client := appconfig.NewFromConfig(sb.Config)    // create what the test needs
//	sb.Upload("appconfig/shop/flags/prod.json", `{"limit": 5}`)
//	sb.Settle()
//	live := sb.Parameter("appconfig/shop/flags/live/prod")
//
// Tests may run in parallel. Schedules run only during Advance, so that a slow
// machine adds no calls. Helpers that return no error end the test on one, so
// call those from the test's own goroutine.
//
// Two variables change every sandbox: IMPRINT_TEST_FUNCTIONS names a folder of
// prebuilt functions, and IMPRINT_TEST_FORWARD the URL of a moto server that
// takes DynamoDB, S3, SQS and SSM.
package sandboxtest

import (
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"imprint/internal/sandbox"
	"imprint/internal/sandbox/gateway"
	"imprint/internal/sandbox/sim"
)

// Sandbox is a sandbox that is closed when its test ends.
type Sandbox struct {
	*sandbox.Sandbox
	// Config is for a user's clients, whose calls are neither logged nor failed.
	Config aws.Config

	t    testing.TB
	logs *logBuffer
}

// Option changes a sandbox before it starts. Any function of this type will do.
type Option func(*sandbox.Options)

// Functions chooses the functions that exist. Without it, all do; with no
// names, none does and nothing is built.
func Functions(names ...string) Option {
	return func(o *sandbox.Options) { o.Functions = names }
}

// Env sets one of the functions' environment variables.
func Env(name, value string) Option {
	return func(o *sandbox.Options) { o.Environment[name] = value }
}

// RateLimits makes the services throttle as AWS does.
func RateLimits() Option { return func(o *sandbox.Options) { o.RateLimits = true } }

// OtherParameters leaves room for 10,000 parameters less n.
func OtherParameters(n int) Option { return func(o *sandbox.Options) { o.OtherParameters = n } }

// Forward sends DynamoDB, S3, SQS and SSM to a moto server.
func Forward(url string) Option {
	return func(o *sandbox.Options) {
		o.Forward = map[string]string{"dynamodb": url, "s3": url, "sqs": url, "ssm": url}
	}
}

// Start returns an idle sandbox with a prefix of its own.
func Start(t testing.TB, options ...Option) *Sandbox {
	t.Helper()
	s := &Sandbox{t: t, logs: &logBuffer{}}
	o := sandbox.Options{
		Prefix: "t" + strings.ToLower(rand.Text()[:9]), Environment: map[string]string{},
		Functions: sourceFunctions(t), Logs: s.logs, StillSchedules: true,
	}
	if url := os.Getenv("IMPRINT_TEST_FORWARD"); url != "" {
		Forward(url)(&o)
	}
	for _, option := range options {
		option(&o)
	}
	if o.Launch == nil && len(o.Functions) > 0 {
		o.Launch = Launcher(t, o.Functions...)
	}
	var err error
	s.Sandbox, err = sandbox.Start(o)
	s.check("start the sandbox", err)
	t.Cleanup(s.finish)
	s.Config = s.config("sandbox")
	s.Settle()
	return s
}

// ConfigAs is for clients in the test's own process whose calls should count as
// a function's: they are logged, intercepted and failed. A crash only loses the reply.
func (s *Sandbox) ConfigAs(function string) aws.Config {
	return s.config(gateway.AccessKey(function, "test"))
}

func (s *Sandbox) config(accessKey string) aws.Config {
	return aws.Config{
		Region: sim.Region, BaseEndpoint: aws.String(s.URL),
		HTTPClient: awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = nil }),
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: "sandbox"}, nil
		}),
	}
}

// Logs returns the functions' output, each line starting with "<name>: ". The
// last lines may arrive a moment after an invocation returns; Close collects them.
func (s *Sandbox) Logs() string {
	s.logs.mu.Lock()
	defer s.logs.mu.Unlock()
	return s.logs.text.String()
}

func (s *Sandbox) finish() {
	if err := s.Close(); err != nil {
		s.t.Errorf("close the sandbox: %v", err)
	}
	s.noteNeeds()
	if _, report, raced := strings.Cut(s.Logs(), "WARNING: DATA RACE"); raced {
		s.t.Errorf("a function has a data race:%.4000s", report)
	}
	if lines := strings.SplitAfter(s.Logs(), "\n"); s.t.Failed() && len(lines) > 1 {
		s.t.Logf("the functions' last log lines:\n%s", strings.Join(lines[max(0, len(lines)-100):], ""))
	}
}

func (s *Sandbox) check(doing string, err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatalf("%s: %v", doing, err)
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}
