package memory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"imprint/shared/contract"
)

// Archive is a catalog.Archive.
type Archive struct {
	Calls
	objects map[string][]byte
}

// Put implements catalog.Archive.
func (a *Archive) Put(ctx context.Context, key string, data []byte, _ string) error {
	return a.Call(ctx, "PutObject", true, func() error {
		set(&a.objects, key, data)
		return nil
	})
}

// Get implements catalog.Archive.
func (a *Archive) Get(ctx context.Context, key string) (data []byte, err error) {
	err = a.Call(ctx, "GetObject", false, func() error {
		if data = a.objects[key]; data == nil {
			return contract.Errorf(contract.NotFound, "the archive has no %s", key)
		}
		return nil
	})
	return data, err
}

// Purge implements catalog.Archive.
func (a *Archive) Purge(ctx context.Context, prefix string, spare func() ([]string, error)) (bool, error) {
	spared, err := spare()
	if err != nil {
		return false, err
	}
	err = a.Call(ctx, "DeleteObject", true, func() error {
		maps.DeleteFunc(a.objects, func(key string, _ []byte) bool {
			return strings.HasPrefix(key, prefix) && !slices.ContainsFunc(spared, func(p string) bool { return strings.HasPrefix(key, p) })
		})
		return nil
	})
	return err == nil, err
}

// URL implements catalog.Archive.
func (*Archive) URL(key string) string { return "s3://archive/" + key }
