package appconfig

import (
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appconfig"
	"github.com/aws/aws-sdk-go-v2/service/appconfig/types"

	"imprint/shared/contract"
	"imprint/shared/internal/awsx"
	"imprint/shared/internal/document"
	"imprint/shared/internal/document/flags"
	"imprint/shared/internal/document/freeform"
	"imprint/shared/internal/driver"
)

// profile is a target's Detail: what decides how its documents are read.
type profile struct {
	flags   bool
	schemas []string
}

// profile asks AWS only for a target that has lost its Detail.
func (d *Driver) profile(ctx context.Context, t driver.Target) (profile, error) {
	if p, ok := t.Detail.(profile); ok {
		return p, nil
	}
	out, err := d.getProfile(ctx, t.IDs[0], t.IDs[1])
	if err != nil {
		return profile{}, err
	}
	return newProfile(out), nil
}

func newProfile(out *appconfig.GetConfigurationProfileOutput) profile {
	p := profile{flags: aws.ToString(out.Type) == "AWS.AppConfig.FeatureFlags"}
	for _, v := range out.Validators {
		if v.Type == types.ValidatorTypeJsonSchema {
			p.schemas = append(p.schemas, aws.ToString(v.Content))
		}
	}
	return p
}

// Check implements driver.Driver. It applies the profile's JSON Schemas, which
// AWS does only once a bad document has become a version.
func (d *Driver) Check(ctx context.Context, t driver.Target, in document.Input, _ contract.EffectiveSettings) (document.Checked, error) {
	p, err := d.profile(ctx, t)
	switch {
	case err != nil:
		return document.Checked{}, err
	case p.flags:
		return flags.Check(in)
	}
	return freeform.Check(in, p.schemas...)
}

// Diff implements driver.Driver.
func (*Driver) Diff(t driver.Target, from, to document.Checked) ([]contract.Change, error) {
	if p, _ := t.Detail.(profile); p.flags {
		return flags.Diff(from, to)
	}
	return freeform.Diff(from, to)
}

// Read implements driver.Driver.
func (d *Driver) Read(ctx context.Context, t driver.Target, id string) (document.Checked, error) {
	p, err := d.profile(ctx, t)
	if err != nil {
		return document.Checked{}, err
	}
	out, err := d.get(ctx, t, id)
	switch {
	case err != nil:
		return document.Checked{}, err
	case p.flags:
		return flags.Read(out.Content), nil
	}
	return freeform.Read(out.Content, aws.ToString(out.ContentType)), nil
}

// content returns what AWS is to store for a document.
func (p profile) content(doc document.Checked) (body []byte, contentType string, err error) {
	if p.flags {
		body, err = flags.JSON(doc.Body)
		return body, "application/json", err
	}
	return doc.Body, doc.ContentType, nil
}

var (
	aboutRequest = regexp.MustCompile(`^\d+ validation errors? detected|\bKMS\b`)
	aboutContent = regexp.MustCompile(`(?i)'content'|schema|validator|lambda|extension`)
)

// refusesDocument reports whether a failed write may be about the content.
// Validators and extensions answer in their own words, which can quote it, so
// only a refusal that is plainly about something else keeps AWS's text.
func refusesDocument(err error) bool {
	text := awsx.Message(err)
	return awsx.Is(err, "BadRequestException") && (aboutContent.MatchString(text) || !aboutRequest.MatchString(text))
}
