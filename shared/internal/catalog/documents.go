package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"imprint/shared/internal/document"
	"imprint/shared/internal/model"
)

// Archive keeps documents by key.
type Archive interface {
	// Put leaves a key that exists as it is.
	Put(ctx context.Context, key string, data []byte, contentType string) error
	// Get returns NotFound for a missing key.
	Get(ctx context.Context, key string) ([]byte, error)
	// Purge deletes for good a batch of the keys with a prefix, and reports whether
	// it has got to the end. It calls spare after listing them, to learn the
	// prefixes of those that stay.
	Purge(ctx context.Context, prefix string, spare func() ([]string, error)) (done bool, err error)
	// URL spells a key as a request's source.
	URL(key string) string
}

// Documents is one request's access to the archive. Each document is read once,
// and one that is added stays in memory until Flush.
type Documents struct {
	archive   Archive
	known     map[model.Document]document.Checked
	unwritten []model.Document
}

// NewDocuments returns Documents that hold nothing yet.
func NewDocuments(a Archive) *Documents {
	return &Documents{archive: a, known: map[model.Document]document.Checked{}}
}

// Add files a document in a folder of the archive. The key comes from the bytes,
// so a respelling of a document never replaces the original.
func (d *Documents) Add(folder string, doc document.Checked) model.Document {
	filed := model.Document{
		Key:         fmt.Sprintf("%s/%x", folder, sha256.Sum256(doc.Body)),
		ContentType: doc.ContentType, Digest: doc.Digest, Scheme: document.DigestScheme,
	}
	d.known[filed], d.unwritten = doc, append(d.unwritten, filed)
	return filed
}

// Flush writes what was added. It must come before the save of any record that
// points to it.
func (d *Documents) Flush(ctx context.Context) error {
	for ; len(d.unwritten) > 0; d.unwritten = d.unwritten[1:] {
		filed := d.unwritten[0]
		if err := d.archive.Put(ctx, filed.Key, d.known[filed].Body, filed.ContentType); err != nil {
			return err
		}
	}
	return nil
}

// Get returns a document, or NotFound.
func (d *Documents) Get(ctx context.Context, filed model.Document) (document.Checked, error) {
	if _, ok := d.known[filed]; !ok {
		body, err := d.archive.Get(ctx, filed.Key)
		if err != nil {
			return document.Checked{}, err
		}
		d.known[filed] = document.Checked{Body: body, ContentType: filed.ContentType, Digest: filed.Digest}
	}
	return d.known[filed], nil
}

// URL spells where a document is archived, or is empty if it is not.
func (d *Documents) URL(filed model.Document) string {
	if filed.Key == "" || slices.Contains(d.unwritten, filed) {
		return ""
	}
	return d.archive.URL(filed.Key)
}
