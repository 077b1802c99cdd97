// Package queue feeds SQS queues to functions, as Lambda's event source
// mappings do. The messages are in real queues of the SQS backend. Visibility
// and redrive are kept here, because the backend knows only real time.
package queue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"imprint/internal/sandbox/clock"
	"imprint/internal/sandbox/lambda"
	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

const (
	// workers is how many batches of one queue may be in flight, as when a mapping starts.
	workers = 5
	// hidden is the longest visibility timeout that SQS takes, in seconds.
	hidden = 12 * 60 * 60
)

// Mapping feeds one queue to one function, which reports batch item failures.
type Mapping struct {
	Queue, Function string
	BatchSize       int
	Visibility      time.Duration
	// MaxConcurrency, if set, is the most batches in flight.
	MaxConcurrency int
	// A message goes to DeadQueue once it has been received MaxReceives times in vain.
	MaxReceives int
	DeadQueue   string
}

// Config is what the Pollers need of the sandbox.
type Config struct {
	Clock  *clock.Clock
	SQS    wire.Client
	URL    func(queue string) string
	Invoke func(function string, payload []byte) (lambda.Result, error)
	Logs   io.Writer
}

// Pollers runs the mappings.
type Pollers struct {
	config Config

	mu      sync.Mutex
	pollers map[string]*poller
	paused  bool
}

type poller struct {
	Mapping
	running int
	// woken is set if a message may have arrived since a worker last looked.
	woken bool
	// seen is kept by message id until the message is deleted.
	seen map[string]history
}

type history struct {
	receives int
	first    time.Time
}

type message struct {
	ID            string `json:"MessageId"`
	ReceiptHandle string
	Body          string
	MD5OfBody     string
}

// New returns Pollers with no mappings.
func New(config Config) *Pollers { return &Pollers{config: config, pollers: map[string]*poller{}} }

// Add starts a mapping at the queue's next Wake.
func (p *Pollers) Add(m Mapping) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.pollers[m.Queue] = &poller{Mapping: m, seen: map[string]history{}}
}

// Wake says that a queue may have a message. It does not block.
func (p *Pollers) Wake(queue string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if q := p.pollers[queue]; q != nil {
		p.wake(q)
	}
}

// Pause stops new batches, or lets them go again.
func (p *Pollers) Pause(paused bool) {
	p.mu.Lock()
	p.paused = paused
	p.mu.Unlock()
	p.WakeAll()
}

// WakeAll has every queue looked at.
func (p *Pollers) WakeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range p.pollers {
		p.wake(q)
	}
}

func (p *Pollers) wake(q *poller) {
	q.woken = true
	if !p.paused && q.running < cmp.Or(q.MaxConcurrency, workers) {
		q.running++
		p.config.Clock.Go(func() {
			for p.proceed(q) {
				p.report(q, p.poll(q))
			}
		})
	}
}

// proceed reports whether a worker should look at the queue, and retires it if not.
func (p *Pollers) proceed(q *poller) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paused || !q.woken {
		q.running--
		return false
	}
	q.woken = false
	return true
}

func (p *Pollers) report(q *poller, err error) {
	if err != nil {
		fmt.Fprintf(p.config.Logs, "sandbox: queue %s: %v\n", q.Queue, err)
	}
}

// poll delivers one batch.
func (p *Pollers) poll(q *poller) error {
	var out struct{ Messages []message }
	if err := p.config.SQS.JSON("ReceiveMessage", map[string]any{
		"QueueUrl": p.config.URL(q.Queue), "MaxNumberOfMessages": q.BatchSize, "VisibilityTimeout": hidden,
	}, &out); err != nil || len(out.Messages) == 0 {
		return err
	}
	p.Wake(q.Queue)
	visible := p.config.Clock.Now().Add(q.Visibility)
	var batch []message
	var records []any
	for _, m := range out.Messages {
		if seen := p.count(q, m); seen.receives > q.MaxReceives {
			p.report(q, p.redrive(q, m))
		} else {
			batch, records = append(batch, m), append(records, record(q.Queue, m, seen))
		}
	}
	if len(batch) == 0 {
		return nil
	}
	result, err := p.config.Invoke(q.Function, wire.Marshal(map[string]any{"Records": records}))
	failed, readable := failures(result.Payload, batch)
	for _, m := range batch {
		if err != nil || result.Failed || !readable || slices.Contains(failed, m.ID) {
			p.config.Clock.After(visible.Sub(p.config.Clock.Now()), func() { p.report(q, p.reveal(q, m)) })
		} else {
			p.report(q, p.remove(q, m))
		}
	}
	return err
}

func (p *Pollers) count(q *poller, m message) history {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := q.seen[m.ID]
	if seen.receives++; seen.receives == 1 {
		seen.first = p.config.Clock.Now()
	}
	q.seen[m.ID] = seen
	return seen
}

func (p *Pollers) reveal(q *poller, m message) error {
	return p.config.SQS.JSON("ChangeMessageVisibility",
		map[string]any{"QueueUrl": p.config.URL(q.Queue), "ReceiptHandle": m.ReceiptHandle, "VisibilityTimeout": 0}, nil)
}

func (p *Pollers) redrive(q *poller, m message) error {
	if err := p.config.SQS.JSON("SendMessage", map[string]string{"QueueUrl": p.config.URL(q.DeadQueue), "MessageBody": m.Body}, nil); err != nil {
		return err
	}
	return p.remove(q, m)
}

func (p *Pollers) remove(q *poller, m message) error {
	p.mu.Lock()
	delete(q.seen, m.ID)
	p.mu.Unlock()
	return p.config.SQS.JSON("DeleteMessage", map[string]string{"QueueUrl": p.config.URL(q.Queue), "ReceiptHandle": m.ReceiptHandle}, nil)
}

func record(queue string, m message, seen history) any {
	first := strconv.FormatInt(seen.first.UnixMilli(), 10)
	return map[string]any{
		"messageId": m.ID, "receiptHandle": m.ReceiptHandle, "body": m.Body, "md5OfBody": m.MD5OfBody,
		"attributes": map[string]string{
			"ApproximateReceiveCount": strconv.Itoa(seen.receives), "SentTimestamp": first,
			"ApproximateFirstReceiveTimestamp": first, "SenderId": sim.Account,
		},
		"messageAttributes": struct{}{},
		"eventSource":       "aws:sqs", "eventSourceARN": wire.ARN("sqs", queue), "awsRegion": sim.Region,
	}
}

// failures reads a partial batch response. One that is malformed or names an
// unknown message is not readable, which fails the whole batch.
func failures(payload []byte, batch []message) (ids []string, readable bool) {
	var response struct {
		BatchItemFailures []struct{ ItemIdentifier string }
	}
	if len(payload) > 0 && json.Unmarshal(payload, &response) != nil {
		return nil, false
	}
	for _, f := range response.BatchItemFailures {
		if !slices.ContainsFunc(batch, func(m message) bool { return m.ID == f.ItemIdentifier }) {
			return nil, false
		}
		ids = append(ids, f.ItemIdentifier)
	}
	return ids, true
}
