package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/document"
	"imprint/shared/internal/model"
	"imprint/shared/internal/report"
)

// plan is what a request would do to a target as it is now. Making one meets
// every check, so whatever can refuse a request does so before a write.
type plan interface {
	// apply carries the plan out, or as much of it as needs no waiting. A job that
	// is left unfinished is planned again.
	apply(ctx context.Context, s *session) error
	// preview answers a dry run.
	preview(ctx context.Context, v *view) (any, error)
}

func (v *view) plan(ctx context.Context, j *model.Job) (plan, error) {
	if makesVersion(j) {
		return planPublish(ctx, v, j)
	}
	switch j.Request.Action {
	case contract.Publish, contract.Release:
		return planRelease(ctx, v, j)
	case contract.Rollback:
		return planRollback(ctx, v, j)
	case contract.Promote, contract.Abort:
		return planSteer(ctx, v, j)
	case contract.Approve, contract.Reject:
		return planApproval(ctx, v, j)
	case contract.Hold, contract.Unhold:
		return planHold(ctx, v, j)
	case contract.Configure:
		return planConfigure(ctx, v, j)
	case contract.Prune:
		return planPrune(ctx, v, j)
	case contract.Retire:
		return planRetire(ctx, v, j)
	default:
		return nil, contract.Errorf(contract.Internal,
			"this release cannot carry out a pending %q: deploy the newer release again", j.Request.Action)
	}
}

// makesVersion reports whether the job has yet to find or make the version of a document.
func makesVersion(j *model.Job) bool {
	return j.Gate == "" && (j.Request.Snapshot || j.Document.Key != "")
}

// outlived refuses a request that was made before its target was retired. Holds outlast that.
func (v *view) outlived(j *model.Job) error {
	exempt := slices.Contains([]contract.Action{contract.Retire, contract.Hold, contract.Unhold}, j.Request.Action)
	if j.MadeBy.Before(v.state.RetiredAt) && !exempt && !j.Daily {
		return errRetired(j)
	}
	return nil
}

func errRetired(j *model.Job) error {
	return contract.Errorf(contract.Conflict, "%s was retired after this request was made: send it again if it still holds",
		strings.TrimSpace(j.Request.Target+" "+j.Request.Channel))
}

func (in *intake) dryRun(ctx context.Context) (any, error) {
	doc, err := in.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if doc != nil {
		file(in.docs, in.job.Target.Key(), in.job, *doc)
	}
	if err := in.view.refill(ctx, in.job); err != nil {
		return nil, err
	}
	p, err := in.view.plan(ctx, in.job)
	if err != nil {
		return nil, err
	}
	return p.preview(ctx, in.view)
}

// forecast answers the dry run of a request that would end on a version, which is
// nil if it would be made. The changes are from base.
func (v *view) forecast(ctx context.Context, j *model.Job, version *model.Version, base model.Ref) (contract.Result, error) {
	j.Finish(contract.Planned)
	j.Digest, j.Created = j.Document.Digest, version == nil
	if j.SourceDigest = j.Document.Source.Digest; version != nil {
		j.Version, j.Digest = version.Ref, version.Document.Digest
		j.SourceDigest = cmp.Or(j.SourceDigest, version.Document.Source.Digest)
	}
	if j.Channel != nil {
		j.Previous, j.Serving = base, v.state.Channels[j.Channel.ID].Live.Number
	}
	changes, err := v.compare(ctx, j, base)
	result := report.Result(j, v.drv.Fields(j.Version.ID))
	result.Changes, result.Moved = report.List(changes), j.Channel != nil && j.Version != base
	return result, err
}

// maxChanges keeps a reply small when one edit touches every route.
const maxChanges = 1000

func (v *view) compare(ctx context.Context, j *model.Job, base model.Ref) (_ []contract.Change, err error) {
	var from, to document.Checked
	if j.Document.Key != "" {
		to, err = v.docs.Get(ctx, j.Document)
	} else if !j.Version.IsZero() {
		to, err = v.catalog.Content(ctx, j.Version)
	}
	if err == nil && !base.IsZero() {
		from, err = v.catalog.Content(ctx, base)
	}
	if contract.TypeOf(err) == contract.NotFound {
		j.Warn("there is nothing to compare with: " + err.Error())
		err = nil
	}
	if err != nil || to.Body == nil || from.Digest == to.Digest {
		return nil, err
	}
	changes, err := v.drv.Diff(v.state.Target, from, to)
	if len(changes) <= maxChanges {
		return changes, err
	}
	j.Warnf("only %d of the %d changes are listed, breaking ones first", maxChanges, len(changes))
	breaking := slices.DeleteFunc(slices.Clone(changes), func(c contract.Change) bool { return !c.Breaking })
	others := slices.DeleteFunc(changes, func(c contract.Change) bool { return c.Breaking })
	return append(breaking, others...)[:maxChanges], err
}
