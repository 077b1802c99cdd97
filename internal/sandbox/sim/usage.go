package sim

import "context"

// Usage is what a call to DynamoDB costs.
type Usage struct {
	// BytesRead is the size of the items in the answer.
	BytesRead int `json:"bytes_read,omitempty"`
	// WriteUnits is keyed by partition key.
	WriteUnits map[string]int `json:"write_units,omitempty"`
}

type usageKey struct{}

// WithUsage asks the service to fill usage in.
func WithUsage(ctx context.Context, usage *Usage) context.Context {
	return context.WithValue(ctx, usageKey{}, usage)
}

// UsageOf returns what the service should fill in, or nil if nobody asked.
func UsageOf(ctx context.Context) *Usage {
	usage, _ := ctx.Value(usageKey{}).(*Usage)
	return usage
}
