package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// moment is the value of a flag that takes a time, or a distance from now.
type moment struct {
	at       time.Time
	distance time.Duration
}

// setMoment refuses a time with no zone, which could be hours from what is meant.
func setMoment(to **moment) func(string) error {
	return func(value string) error {
		if at, err := time.Parse(time.RFC3339, strings.Replace(value, " ", "T", 1)); err == nil {
			*to = &moment{at: at}
			return nil
		}
		distance, err := time.ParseDuration(value)
		if count, inDays := strings.CutSuffix(value, "d"); inDays {
			var days int64
			days, err = strconv.ParseInt(count, 10, 16)
			distance = time.Duration(days) * day
		}
		if err != nil || distance <= 0 {
			return errors.New("expected a duration such as 90m, 2h or 3d, or a time with its zone such as 2030-01-31T17:00:00Z")
		}
		*to = &moment{distance: distance}
		return nil
	}
}

// The directions in which a moment's distance may lie.
const (
	past   = -1
	future = 1
)

// resolve returns nil for a flag that was not given.
func (m *moment) resolve(now func() time.Time, direction time.Duration) *time.Time {
	switch {
	case m == nil:
		return nil
	case m.distance == 0:
		return &m.at
	}
	return new(now().Add(direction * m.distance).UTC().Truncate(time.Second))
}
