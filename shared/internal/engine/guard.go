package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"imprint/shared/contract"
	"imprint/shared/internal/document"
	"imprint/shared/internal/model"
	"imprint/shared/internal/rollout"
	"imprint/shared/internal/tracker"
)

// guard holds the checks that can refuse a job's move of a channel.
type guard struct {
	*view
	job     *model.Job
	channel tracker.Channel
	// version is nil if the request names none, or if it is still to be made.
	version *model.Version
	// document is what a publish brings.
	document *document.Checked
}

func (g guard) ref() model.Ref { return cmp.Or(g.version, &model.Version{}).Ref }

func (g guard) digest() string {
	if g.document != nil {
		return g.document.Digest
	}
	return g.version.Document.Digest
}

// order holds for every request that would move a channel.
func (g guard) order() error {
	j, c := g.job, g.channel
	switch in := c.AWS.Incoming; {
	case j.MadeBy.Before(c.RetiredAt):
		return errRetired(j)
	case c.Overtook(j):
		return nil
	case j.Request.IfVersion != nil && !g.serves(*j.Request.IfVersion):
		return contract.Errorf(contract.Conflict,
			"%s serves %s, not version %d as if_version asks", g.where(j, c), c.Live.Name(), *j.Request.IfVersion)
	case in != nil && in.Canary && !c.Owns(in):
		return rollout.ForeignCanary(g.traits.Noun, c.Channel, j)
	}
	return nil
}

// serves judges if_version. For a request that steers a release, the version in
// rollout counts as served, since the caller may know it by either number. A
// repeat of a release is judged by what was served when it was first sent.
func (g guard) serves(number int64) bool {
	p, action := g.state.Pending(g.channel.Channel), g.job.Request.Action
	switch {
	case g.channel.Live.Number == number:
		return true
	case p == nil:
		return false
	case action == contract.Publish, action == contract.Release:
		return p.Version == g.ref() && p.Previous.Number == number
	}
	return p.Version.Number == number
}

// release refuses a release of the version, or returns the alarms that it will
// watch. A request that starts nothing new meets only the checks of order.
func (g guard) release(ctx context.Context) (watched []string, err error) {
	j, c, ref := g.job, g.channel, g.ref()
	settled := !ref.IsZero() && ref == c.Live && ref == c.Stable() && c.AWS.Serving == ref.ID
	if err := g.order(); err != nil || settled || c.Overtook(j) || g.state.Heading(c.Channel, ref) != nil {
		return nil, err
	}
	settings := g.settings(c.Channel, j.Request.Settings)
	if err := g.drv.Vet(ctx, g.state.Target, c.AWS, g.document, settings); err != nil {
		return nil, err
	}
	if err := g.barred(); err != nil {
		return nil, err
	}
	if watched, err = g.quiet(ctx, settings.Alarms); err != nil || settings.AllowBreaking {
		return watched, err
	}
	return watched, g.breaking(ctx, c.Live)
}

// barred refuses a version, or a new one of a document, that an alarm took off
// the channel.
func (g guard) barred() error {
	for _, bar := range g.channel.Barred {
		if bar.Covers(g.ref(), g.digest()) && !g.job.Request.Force {
			return contract.Errorf(contract.Conflict,
				"an alarm took %s of %s off %s %s: publish a fix, or set force to release its document again",
				bar.Name(), g.job.Request.Target, g.traits.Noun, g.channel.Name)
		}
	}
	return nil
}

// quiet returns the alarms that exist and are not firing. Any other refuses a
// release that is not forced.
func (g guard) quiet(ctx context.Context, names []string) (quiet []string, err error) {
	firing, err := g.alarms.Firing(ctx, names)
	if err != nil {
		return nil, err
	}
	for _, alarm := range names {
		switch on, exists := firing[alarm]; {
		case exists && !on:
			quiet = append(quiet, alarm)
		case g.job.Request.Force:
			g.job.Warnf("alarm %q is firing or missing, so this forced release does not watch it", alarm)
		case on:
			return nil, contract.Errorf(contract.Conflict, "alarm %q is already firing: wait for it to clear, or set force", alarm)
		default:
			return nil, contract.Errorf(contract.NotFound, "alarm %q does not exist: correct the alarms setting, or set force", alarm)
		}
	}
	return quiet, nil
}

// breaking refuses changes since base that can break an API's clients.
func (g guard) breaking(ctx context.Context, base model.Ref) error {
	if base.IsZero() {
		return nil
	}
	changes, err := g.diff(ctx, base)
	if contract.TypeOf(err) == contract.NotFound {
		g.job.Warn("not checked for breaking changes: " + err.Error())
		return nil
	}
	var paths []string
	for _, change := range changes {
		if change.Breaking && !slices.Contains(paths, change.Path) {
			paths = append(paths, change.Path)
		}
	}
	if err != nil || paths == nil {
		return err
	}
	return contract.Errorf(contract.InvalidDocument, "%s: breaking changes since %s at %.1000s; see imprint diff, or set allow_breaking",
		g.job.Request.Target, base.Name(), strings.Join(paths, ", "))
}

// diff compares what would be released with base. NotFound means that one of the
// two has no document.
func (g guard) diff(ctx context.Context, base model.Ref) ([]contract.Change, error) {
	to := g.document
	if to == nil {
		released, err := g.catalog.Content(ctx, g.ref())
		if to = &released; err != nil {
			return nil, err
		}
	}
	from, err := g.catalog.Content(ctx, base)
	if err != nil {
		return nil, err
	}
	return g.drv.Diff(g.state.Target, from, *to)
}
