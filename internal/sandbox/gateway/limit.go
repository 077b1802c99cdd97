package gateway

import (
	"time"

	"imprint/internal/sandbox/sim"
)

// bucket is a token bucket, kept as the time at which it will be full again.
type bucket struct{ full time.Time }

// admit takes a token from every bucket, or from none if one is empty.
func (g *Gateway) admit(service string, limits []sim.Limit) bool {
	now := g.config.Now()
	for _, limit := range limits {
		if g.buckets[service+"/"+limit.Name].full.Sub(now) > time.Duration(max(limit.Burst, 1)-1)*limit.Every {
			return false
		}
	}
	for _, limit := range limits {
		full := g.buckets[service+"/"+limit.Name].full
		if full.Before(now) {
			full = now
		}
		g.buckets[service+"/"+limit.Name] = bucket{full.Add(limit.Every)}
	}
	return true
}

// LimitFunctions applies the rate limits to the functions' calls from now on.
// Other clients use none of the rates up, so a test can look without disturbing.
func (g *Gateway) LimitFunctions() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.limitFunctions = true
}
