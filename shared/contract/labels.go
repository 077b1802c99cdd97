package contract

import (
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"slices"
)

// Labels are a caller's own names and values, such as a commit or a ticket.
type Labels map[string]string

// MaxLabels is the most labels that a request may have.
const MaxLabels = 20

// RequestIDMetadata is the S3 metadata that gives an upload its request_id.
const RequestIDMetadata = "request-id"

// MarshalJSON writes no labels as {}, not as null.
func (l Labels) MarshalJSON() ([]byte, error) {
	if l == nil {
		return []byte("{}"), nil
	}
	return json.Marshal(map[string]string(l))
}

// Add sets a label unless it is set already. It reports false, and changes
// nothing, if a request would be refused for it.
func (l Labels) Add(name, value string) bool {
	if _, set := l[name]; set {
		return true
	}
	if len(l) >= MaxLabels || !isLabel(name, value) {
		return false
	}
	l[name] = value
	return true
}

// LabelsFromMetadata makes labels of an S3 object's user metadata. An upload is
// never refused for its metadata: what does not fit is left out with a warning.
func LabelsFromMetadata(metadata map[string]string) (labels Labels, warnings []string) {
	labels = Labels{}
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		// S3 returns a value that is not ASCII in the encoding of RFC 2047.
		value, err := new(mime.WordDecoder).DecodeHeader(metadata[name])
		if err != nil || !labels.Add(name, value) {
			warnings = append(warnings, fmt.Sprintf("metadata %.128q is not kept as a label: %s", name, labelLimits))
		}
	}
	return labels, warnings
}

const labelLimits = "there may be 20, each with a name of 1 to 128 bytes and a value of up to 256"

func isLabel(name, value string) bool { return name != "" && len(name) <= 128 && len(value) <= 256 }

func (l Labels) validate() error {
	fitting := Labels{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if !fitting.Add(name, l[name]) {
			return Errorf(InvalidRequest, "labels: %.128q does not fit: %s", name, labelLimits)
		}
	}
	return nil
}
