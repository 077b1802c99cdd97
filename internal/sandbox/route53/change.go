package route53

import "time"

// changeLog has the time of each change, by id.
type changeLog map[string]time.Time

type changeAnswer struct {
	ChangeID    string    `xml:"ChangeInfo>Id"`
	Status      string    `xml:"ChangeInfo>Status"`
	SubmittedAt time.Time `xml:"ChangeInfo>SubmittedAt"`
}

func (c changeLog) newChange(r *request) changeAnswer {
	id := newID("C")
	c[id] = r.now.UTC().Truncate(time.Millisecond)
	return changeAnswer{"/change/" + id, "PENDING", c[id]}
}

func (c changeLog) getChange(r *request) (any, error) {
	id := r.path["change"]
	at, ok := c[id]
	if !ok {
		return nil, missing("NoSuchChange", "A change with the specified change ID does not exist.")
	}
	status := "INSYNC"
	if r.now.Sub(at) < applyTime {
		status = "PENDING"
	}
	return changeAnswer{"/change/" + id, status, at}, nil
}
