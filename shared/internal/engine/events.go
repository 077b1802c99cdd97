package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// The exported methods here accept work that no caller waits for, and return the
// targets to pass to Work. What is refused is recorded and announced, so an
// error always means that the event should be delivered again.

func (d Delivery) call(r contract.Request) Call {
	d.background = true
	return Call{Request: r, Delivery: d}
}

// Submit accepts the request of an event.
func (e *Engine) Submit(ctx context.Context, c Call) ([]driver.Target, error) {
	switch c.background = true; {
	case c.ReadOnly():
		return e.submitRead(ctx, c)
	case c.Target != "":
		return e.submit(ctx, c)
	}
	calls, err := e.forEachTarget(ctx, c)
	var targets []driver.Target
	for _, c := range calls {
		accepted, submitErr := e.submit(ctx, c)
		targets, err = append(targets, accepted...), cmp.Or(err, submitErr)
	}
	return targets, err
}

// submit leaves a repeat's work to the schedule. If that work crashes the
// function, it must not cost the event all its deliveries.
func (e *Engine) submit(ctx context.Context, c Call) ([]driver.Target, error) {
	in := e.newIntake(c)
	switch err := in.accept(ctx); {
	case in.repeat, nothingToRetire(c.Request, err):
		return nil, nil
	case err != nil:
		return e.Refuse(ctx, c, err)
	}
	return []driver.Target{in.job.Target}, nil
}

// submitRead has nobody to answer, so it tells the bus what is wrong: a
// refusal, or the drift that a status finds.
func (e *Engine) submitRead(ctx context.Context, c Call) ([]driver.Target, error) {
	answer, err := e.Do(ctx, Call{Request: c.Request})
	if err != nil {
		return e.Refuse(ctx, c, err)
	}
	status, _ := answer.(contract.StatusResult)
	for _, t := range status.Targets {
		drift := t.Drift
		for _, ch := range status.Channels {
			if ch.Target == t.Target {
				drift = append(drift, ch.Drift[:max(0, len(ch.Drift)-len(t.Drift))]...)
			}
		}
		if len(drift) > 0 {
			err = cmp.Or(err, e.Bus.Send(ctx, report.DriftEvent(t.Target, drift...)))
		}
	}
	return nil, err
}

// Refuse files an event's refusal under its target if that exists, and otherwise
// on its own. The request need not be valid. A cause that may pass is returned instead.
func (e *Engine) Refuse(ctx context.Context, c Call, cause error) ([]driver.Target, error) {
	if contract.TypeOf(cause).Retryable() {
		return nil, cause
	}
	short := func(s string) string { return fmt.Sprintf("%.256s", contract.OneLine(s)) }
	in := e.newIntake(c.call(contract.Request{
		Action: contract.Action(short(string(c.Action))), Target: short(c.Target), Channel: short(c.Channel), Actor: short(c.Actor),
	}))
	j := in.job
	j.Error = contract.Errorf(contract.TypeOf(cause), "%.8000s", cause.Error())
	err := in.lookForRepeat(ctx)
	if err != nil || in.repeat {
		return nil, err
	}
	in.date(time.Time{})
	if j.Target, err = e.resolve(ctx, j.Request.Target); err == nil {
		return []driver.Target{j.Target}, in.enqueue(ctx)
	} else if contract.TypeOf(err).Retryable() {
		return nil, err
	}
	refusal := report.Refusal(j)
	if err := e.Ledger.PutRefusal(ctx, j.Receipt, refusal); err != nil {
		return nil, err
	}
	return nil, e.Bus.Send(ctx, report.Event(contract.EventRequestRefused, j, contract.KindFields{}, contract.Failed, refusal.Reason))
}

// Upload is an S3 event. It only says which key to look at.
type Upload struct {
	Bucket, Key string
	// Version is the object version that the event is about, if it says.
	Version string
	Actor   string
	At, By  time.Time
}

// Upload accepts the key's current object, unless it has been handled.
func (e *Engine) Upload(ctx context.Context, u Upload) (_ []driver.Target, err error) {
	c := Delivery{At: u.At, By: u.By}.call(contract.Request{
		Action: contract.Publish, Actor: u.Actor, ContentType: contract.ContentTypeOf(u.Key),
	})
	var object model.Content
	if c.Target, c.Channel, err = contract.ParseUploadKey(u.Key); err == nil {
		object, err = e.Objects.Read(ctx, u.Bucket, u.Key, "")
	}
	if contract.TypeOf(err) == contract.NotFound && u.Version != "" {
		// Deleting an object changes nothing, so its upload still counts.
		object, err = e.Objects.Read(ctx, u.Bucket, u.Key, u.Version)
	}
	c.ID = "s3://" + u.Bucket + "/" + u.Key + "?versionId=" + cmp.Or(object.Version, u.Version, u.At.String())
	if contract.TypeOf(err) == contract.NotFound {
		slog.InfoContext(ctx, "the uploaded object is gone", "key", u.Key)
		return nil, nil
	}
	if err != nil {
		return e.Refuse(ctx, c, err)
	}
	if object.Version != u.Version || u.By.Before(object.Modified) {
		// The event does not date this upload, so only S3's whole seconds do.
		c.At, c.By = object.Modified, object.Modified.Add(time.Second-time.Millisecond)
	}
	if object.Version != u.Version && u.Version != "" {
		c.Actor = ""
	}
	c.DocumentBase64, c.upload = object.Data, &model.Object{Bucket: u.Bucket, Key: u.Key, Version: object.Version}
	return e.submit(ctx, c)
}

// Daily accepts a prune, with a look for drift, of every managed target.
func (e *Engine) Daily(ctx context.Context, d Delivery) ([]driver.Target, error) {
	c := Delivery{ID: d.ID}.call(contract.Request{Action: contract.Prune, Actor: "schedule"})
	c.daily = true
	return e.Submit(ctx, c)
}
