package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/catalog"
	"imprint/shared/internal/document"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/ledger"
	"imprint/shared/internal/model"
)

// repeatWindow is how long a request_id is honoured.
const repeatWindow = 7 * 24 * time.Hour

// intake is one call on its way to becoming a job, and then to its answer.
type intake struct {
	e    *Engine
	call Call
	// job is the call's own or, if it is a repeat, the one that it became the first time.
	job    *model.Job
	repeat bool
	// prior is the receipt that the job replaces.
	prior ledger.Receipt
	docs  *catalog.Documents
	// view is the target as it was just before the job joined its inbox.
	view *view
}

func (e *Engine) newIntake(c Call) *intake {
	j := &model.Job{Intent: model.Intent{
		Request: c.Request, Fingerprint: fingerprint(c.Request), Background: c.background,
		Upload: c.upload, Daily: c.daily, Alarm: c.alarm, Made: c.At, MadeBy: c.By,
	}}
	j.ID = model.NewID()
	j.Request.RequestID = cmp.Or(c.RequestID, c.ID)
	j.Receipt = cmp.Or(j.Request.RequestID, j.ID)
	j.Request.Document, j.Request.DocumentBase64 = nil, nil
	if c.Action != contract.Configure {
		j.Request.Settings.Variables = nil
	}
	j.Warn(c.Warnings...)
	return &intake{e: e, call: c, job: j, docs: catalog.NewDocuments(e.Archive)}
}

// fingerprint tells whether two requests with one request_id ask the same.
func fingerprint(r contract.Request) string {
	r.Wait, r.Actor, r.Labels = false, "", nil
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(r) // A request always encodes.
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// accept checks the request and puts its job into its target's inbox, unless it
// is a repeat.
func (in *intake) accept(ctx context.Context) error {
	if err := in.lookForRepeat(ctx); err != nil || in.repeat {
		return err
	}
	doc, err := in.prepare(ctx)
	if err == nil && len(in.job.Target.IDs) == 0 {
		err = in.createTarget(ctx, *doc)
	}
	if err == nil && doc != nil {
		in.job.Document = in.docs.Add(in.job.Target.Key(), *doc)
		err = in.docs.Flush(ctx)
	}
	if err != nil {
		return err
	}
	return in.enqueue(ctx)
}

// lookForRepeat looks for an earlier delivery of the request.
func (in *intake) lookForRepeat(ctx context.Context) (err error) {
	if in.job.Receipt == in.job.ID {
		return nil
	}
	if in.prior, err = in.e.Ledger.Receipt(ctx, in.job.Receipt); err != nil || in.prior.Job == nil {
		return err
	}
	first := in.prior.Job
	// A failure is forgotten unless a caller may have been told "pending".
	forgotten := first.Error != nil && !first.Parked || in.e.Clock.Now().Sub(first.Accepted) > repeatWindow
	switch {
	case in.call.RequestID == "":
	case first.Done && forgotten:
		return nil
	case first.Fingerprint != in.job.Fingerprint:
		return contract.Errorf(contract.Conflict,
			"request_id %q was used for a different request in the last 7 days: choose another", in.call.RequestID)
	}
	in.job, in.repeat, in.view = first, first.ID != in.job.ID, nil
	return nil
}

// prepare resolves the job's target, dates the job and checks its document, if
// it has one, all without writing. A target that Imprint may create has no IDs.
func (in *intake) prepare(ctx context.Context) (_ *document.Checked, err error) {
	c, j := in.call, in.job
	if j.Target, err = in.findTarget(ctx); err != nil {
		return nil, err
	}
	if in.view, err = in.e.read(ctx, j.Target, in.docs); err != nil {
		return nil, err
	}
	in.date(in.view.state.LastAsked())
	if c.Action != contract.Publish || c.Snapshot {
		return nil, nil
	}
	settings := in.view.settings(in.view.state.Channel(c.Channel), c.Settings)
	input := document.Input{Data: c.DocumentBase64, ContentType: c.ContentType, Variables: settings.Variables}
	switch {
	case c.upload != nil:
		input.Name = c.upload.Key
	case c.Document != nil:
		input.Data = []byte(*c.Document)
	case c.Source != "":
		if input.Data, input.Name, err = in.e.Objects.Source(ctx, c.Source); err != nil {
			return nil, err
		}
		input.ContentType = cmp.Or(input.ContentType, contract.ContentTypeOf(input.Name))
	}
	doc, err := in.view.drv.Check(ctx, j.Target, input, settings)
	j.Warn(doc.Warnings...)
	return &doc, err
}

func (in *intake) findTarget(ctx context.Context) (driver.Target, error) {
	c := in.call
	if c.target != nil {
		return *c.target, nil
	}
	if c.Action == contract.Retire {
		return in.e.locate(ctx, c.Target)
	}
	t, err := in.e.resolve(ctx, c.Target)
	if founder, ok := in.e.Drivers[t.Kind].(driver.Founder); ok && isMissing(err) && c.Action == contract.Publish {
		return t, founder.Allow(t.Names[0])
	}
	return t, err
}

// date fixes the job's place in the order of requests. A caller who waits is
// asking now, so is never older than the last request that the target took. An
// event cannot claim the future.
func (in *intake) date(last time.Time) {
	j, now := in.job, in.e.Clock.Now()
	if j.Accepted = now; j.Made.IsZero() {
		j.Made = model.Later(now, last.Add(time.Microsecond))
		j.MadeBy = j.Made
		return
	}
	for _, at := range []*time.Time{&j.Made, &j.MadeBy} {
		if at.After(now) {
			*at = now
		}
	}
}

func (in *intake) enqueue(ctx context.Context) error {
	j := in.job
	for j.TargetKey = j.Target.Key(); in.job == j; {
		accepted, err := in.e.Ledger.Accept(ctx, j, in.prior)
		// Only this call's own first attempt can have written a receipt under its id.
		if err != nil || accepted || j.Receipt == j.ID {
			return err
		}
		if err := in.lookForRepeat(ctx); err != nil {
			return err
		}
	}
	return nil
}
