package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"imprint/shared/contract"
	"imprint/shared/internal/driver"
	"imprint/shared/internal/lease"
	"imprint/shared/internal/model"
)

// Writer saves the working copy and then makes a change under its lease.
type Writer func(context.Context, lease.Change) error

// Order is a version to be made for a job.
type Order struct {
	Job   *model.Job
	Draft driver.Draft
	// Outside and Memory come from Editor.Inspect.
	Outside string
	Memory  json.RawMessage
}

// Create makes a version. The attempt is saved before each write, so that
// whoever holds the lease next can tell how far it came. After an error the
// attempt may still be open, since even a throttle may have struck a read that
// followed the create.
func (c *Catalog) Create(ctx context.Context, write Writer, o Order) (*model.Version, error) {
	c.tx.Attempt = &model.Attempt{Version: model.Version{
		Ref: model.Ref{Mark: o.Draft.Mark}, Document: o.Job.Document, Outside: o.Outside, Description: o.Draft.Description,
	}}
	if editor, ok := c.drv.(driver.Editor); ok && !o.Draft.Snapshot {
		if err := c.importDraft(ctx, write, editor, o); err != nil {
			// A failed repair leaves the attempt for the next holder.
			_ = c.Settle(ctx, write)
			return nil, err
		}
	}
	var made driver.Version
	err := write(ctx, lease.Change{
		Send: func(ctx context.Context) (err error) {
			var warnings []string
			made, warnings, err = c.drv.Create(ctx, c.tx.Target, o.Draft)
			o.Job.Warn(warnings...)
			return err
		},
		Landed: func(ctx context.Context) (ok bool, err error) {
			made, ok, err = c.marked(ctx, o.Draft.Mark)
			return ok, err
		},
	})
	if err != nil {
		return nil, err
	}
	return c.complete(ctx, made)
}

func (c *Catalog) importDraft(ctx context.Context, write Writer, editor driver.Editor, o Order) error {
	attempt := c.tx.Attempt
	attempt.Importing, attempt.Version.BasePath, c.tx.Memory = true, o.Draft.Settings.ImportBasePath, o.Memory
	return write(ctx, lease.Change{Send: func(ctx context.Context) error {
		memory, warnings, err := editor.Import(ctx, c.tx.Target, o.Draft, o.Memory)
		if err == nil {
			attempt.Importing, c.tx.Memory = false, memory
			o.Job.Warn(warnings...)
		}
		return err
	}})
}

// Settle finishes an attempt that an error or a crash left open. Every holder
// does so before it imports, so a marked deployment is always a snapshot of its
// own document; a later attempt has a new mark, so a straggler is never adopted
// as one.
func (c *Catalog) Settle(ctx context.Context, write Writer) (err error) {
	attempt := c.tx.Attempt
	if attempt == nil {
		return nil
	}
	if attempt.Importing {
		err = write(ctx, lease.Change{Send: c.repair})
	} else {
		made, ok, listErr := c.marked(ctx, attempt.Version.Mark)
		if err = listErr; ok {
			_, err = c.complete(ctx, made)
			return err
		}
	}
	if err != nil && contract.TypeOf(err) != contract.NotFound {
		return err
	}
	c.tx.Attempt = nil
	return nil
}

func (c *Catalog) repair(ctx context.Context) error {
	memory, err := c.drv.(driver.Editor).Repair(ctx, c.tx.Target, c.tx.Memory)
	if err == nil {
		c.tx.Memory = memory
	}
	return err
}

func (c *Catalog) marked(ctx context.Context, mark string) (driver.Version, bool, error) {
	versions, err := c.drv.Versions(ctx, c.tx.Target)
	if i := slices.IndexFunc(versions, func(v driver.Version) bool { return v.Mark == mark }); i >= 0 {
		return versions[i], true, nil
	}
	return driver.Version{}, false, err
}

// complete records the version that the attempt made.
func (c *Catalog) complete(ctx context.Context, made driver.Version) (*model.Version, error) {
	if made.Pending {
		return nil, contract.Errorf(contract.Busy, "AWS is still building version %s of %s; try again", made.ID, c.tx.Name())
	}
	if c.traits.ReissuesIDs && made.Number <= c.tx.Highest {
		if err := c.supplant(ctx, made.ID); err != nil {
			return nil, err
		}
	}
	v := c.tx.Attempt.Version
	v.Number, v.ID = cmp.Or(made.Number, c.tx.Highest+1), made.ID
	v.CreatedAt, v.Unclaimed = cmp.Or(made.CreatedAt, c.now()).UTC(), true
	c.Use(&v)
	c.existing[v.Ref], c.tx.Attempt = true, nil
	return &v, nil
}

// supplant notes that the earlier bearers of a reissued id are gone.
func (c *Catalog) supplant(ctx context.Context, id string) error {
	earlier, err := c.withID(ctx, id)
	if err != nil {
		return err
	}
	for _, v := range earlier {
		v.Gone, c.existing[v.Ref] = true, false
		c.Keep(v)
	}
	return c.pin(ctx, func(served string) bool { return served == id })
}

// Delete removes a version from AWS. Its record stays.
func (c *Catalog) Delete(ctx context.Context, write Writer, v *model.Version, evenIfServed bool) error {
	absent := func(ctx context.Context) (bool, error) {
		delete(c.existing, v.Ref)
		ok, err := c.Exists(ctx, v.Ref)
		return !ok, err
	}
	err := write(ctx, lease.Change{Landed: absent, Send: func(ctx context.Context) error {
		if c.traits.ReissuesIDs {
			if gone, err := absent(ctx); gone || err != nil {
				return err
			}
		}
		return c.drv.Delete(ctx, c.tx.Target, v.ID, evenIfServed)
	}})
	if err == nil {
		v.Gone, v.Pruned, c.existing[v.Ref] = true, true, false
		c.Keep(v)
	}
	return err
}
