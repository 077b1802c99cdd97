package gateway

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"imprint/internal/sandbox/wire"
)

// lagging are the services whose reads may be stale.
var lagging = []string{"apigateway", "appconfig", "route53"}

const (
	// maxLag is how long after a write a read may miss it.
	maxLag = 5 * time.Second
	// maxReads is how many of the latest different reads are remembered.
	maxReads = 200
)

// replica answers reads as they were before a write. A simulator has only its
// present state, so the answers are taken just before the write, which limits
// them to reads that a function has made before.
type replica struct {
	now func() time.Time

	mu    sync.Mutex
	reads []*read // oldest first
}

type read struct {
	service, url string
	request      *http.Request
	// earlier is the answer to give once, until that time.
	earlier *wire.Reply
	until   time.Time
}

// read remembers a request, and returns its stale answer if one is waiting.
func (p *replica) read(service string, r *http.Request) *wire.Reply {
	if r.Method != http.MethodGet || !slices.Contains(lagging, service) {
		return nil
	}
	this := &read{service: service, url: r.URL.RequestURI(), request: r.Clone(context.Background())}
	p.mu.Lock()
	defer p.mu.Unlock()
	var earlier *wire.Reply
	if i := slices.IndexFunc(p.reads, func(o *read) bool { return o.service == service && o.url == this.url }); i >= 0 {
		if p.now().Before(p.reads[i].until) {
			earlier = p.reads[i].earlier
		}
		p.reads = slices.Delete(p.reads, i, i+1)
	}
	p.reads = append(p.reads[max(0, len(p.reads)+1-maxReads):], this)
	return earlier
}

// lag is called before a write, and what it returns after it. The functions'
// reads wait in between.
func (p *replica) lag(service string, h http.Handler) (written func()) {
	p.mu.Lock()
	before := map[*read]*wire.Reply{}
	for _, r := range p.reads {
		if r.service == service {
			before[r] = wire.Record(h, r.request, nil)
		}
	}
	return func() {
		defer p.mu.Unlock()
		for r, earlier := range before {
			if now := wire.Record(h, r.request, nil); now.Status != earlier.Status || !bytes.Equal(now.Body, earlier.Body) {
				r.earlier, r.until = earlier, p.now().Add(maxLag)
			}
		}
	}
}
