package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"imprint/internal/kind"
)

// commonFields suit every action. Some have nothing to add to one that only
// reads, or that always finishes before it answers.
const commonFields = "action target actor request_id dry_run wait tf "

// actionFields lists what else each action takes. Anything more is refused, so
// that no field is silently ignored.
var actionFields = map[Action]string{
	Publish:   "channel document document_base64 source snapshot content_type description settings if_version new_version force owner",
	Release:   "channel version from_channel description settings if_version force",
	Rollback:  "channel description settings if_version force",
	Promote:   "channel description if_version force",
	Abort:     "channel description if_version",
	Status:    "channel",
	History:   "channel limit cursor",
	Show:      "channel version unfilled",
	Configure: "channel settings",
	Prune:     "settings include_external",
	Retire:    "channel purge if_last description owner",
}

// Normalize checks the request and returns it with the default action and the
// usual spelling of its channels.
func (r Request) Normalize() (Request, error) {
	r.Action = cmp.Or(r.Action, Publish)
	if err := cmp.Or(r.TF.Validate(), r.checkFields(), r.checkValues()); err != nil {
		return r, err
	}
	if r.Target == "" {
		if r.Action != Status && r.Action != Prune || r.Channel != "" {
			return r, Errorf(InvalidRequest, "%s needs a target: %s", r.Action, targetForms())
		}
		return r, r.Settings.validate("")
	}
	target, err := ParseTarget(r.Target)
	if err != nil {
		return r, err
	}
	for _, channel := range []*string{&r.Channel, &r.FromChannel} {
		if *channel == "" {
			continue
		}
		if *channel, err = target.Kind.ParseChannel(*channel); err != nil {
			return r, err
		}
	}
	return r, cmp.Or(r.checkAction(target.Kind), r.Settings.validate(target.Kind))
}

func (r Request) checkFields() error {
	fields, ok := actionFields[r.Action]
	if !ok {
		var actions []string
		for _, action := range slices.Sorted(maps.Keys(actionFields)) {
			actions = append(actions, string(action))
		}
		return Errorf(InvalidRequest, "unknown action %.50q: did you mean %q?", r.Action, nearest(string(r.Action), actions))
	}
	// Only presence matters here, so spare a large document the encoding.
	if r.Document != nil {
		r.Document = new("")
	}
	r.DocumentBase64 = r.DocumentBase64[:0]
	allowed := strings.Fields(commonFields + fields)
	given := fieldsOf(r)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(allowed, name) && string(given[name]) != "{}" {
			return Errorf(InvalidRequest, "%s does not take %q: remove it", r.Action, name)
		}
	}
	return nil
}

func (r Request) checkValues() error {
	var problem string
	switch {
	case len([]rune(r.Description)) > 1024:
		problem = "description is longer than 1024 characters"
	case len(r.Owner) > 256:
		problem = "owner is longer than 256 bytes"
	case len(r.Actor) > 256:
		problem = "actor is longer than 256 bytes"
	case len(r.RequestID) > 256:
		problem = "request_id is longer than 256 bytes"
	case len(r.ContentType) > 255 || strings.ContainsFunc(r.ContentType, func(c rune) bool { return c < ' ' || c > '~' }):
		problem = "content_type must be a media type of up to 255 ASCII characters"
	case r.Version != nil && *r.Version < 1, r.IfVersion != nil && *r.IfVersion < 1:
		problem = "versions count from 1"
	case r.Limit < 0 || r.Limit > 1000:
		problem = "limit must be from 1 to 1000"
	case r.Source != "" && (!strings.HasPrefix(r.Source, "s3://") || len(r.Source) > 2048):
		problem = "source must be a URL of the form s3://<bucket>/<key>"
	default:
		return nil
	}
	return Errorf(InvalidRequest, "%s", problem)
}

func (r Request) checkAction(k Kind) error {
	s := r.Settings
	var problem string
	switch {
	case r.Action == Publish && count(r.Document != nil, r.DocumentBase64 != nil, r.Source != "", r.Snapshot) != 1:
		problem = "needs exactly one of document, document_base64, source and snapshot"
	case r.Snapshot && !kind.Of(k).API:
		problem = "takes snapshot only for an API"
	case r.Snapshot && (r.ContentType != "" || len(s.Variables) > 0):
		problem = "with snapshot has no document, so it takes no content_type or variables"
	case r.Channel == "" && slices.Contains([]Action{Release, Rollback, Promote, Abort}, r.Action):
		problem = "needs a channel"
	case r.Channel == "" && r.IfVersion != nil:
		problem = "needs a channel for if_version"
	case r.Action == Release && count(r.Version != nil, r.FromChannel != "") != 1:
		problem = "needs exactly one of version and from_channel"
	case r.Action == Show && r.Version != nil && r.Channel != "":
		problem = "takes a version or a channel, not both"
	case r.Action == Configure && r.Channel != "" && (s.Prune != nil || s.Keep != nil || s.KeepDays != nil || s.Variables != nil):
		problem = "keeps prune, keep, keep_days and variables per target: send them without a channel"
	default:
		return nil
	}
	return Errorf(InvalidRequest, "%s %s", r.Action, problem)
}

func count(conditions ...bool) int {
	n := 0
	for _, c := range conditions {
		if c {
			n++
		}
	}
	return n
}
