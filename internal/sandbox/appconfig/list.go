package appconfig

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
)

// pageSize is below AWS's 50 so that a client which ignores NextToken is
// found out early.
const pageSize = 10

// collection holds resources in the order of their creation.
type collection[T interface {
	id() string
	name() string
}] []T

// named finds a resource by its id or its name.
func (c collection[T]) named(text string) (found T) {
	if i := slices.IndexFunc(c, func(item T) bool { return item.id() == text || item.name() == text }); i >= 0 {
		return c[i]
	}
	return found
}

func (c collection[T]) get(id string) (found T) {
	if i := slices.IndexFunc(c, func(item T) bool { return item.id() == id }); i >= 0 {
		return c[i]
	}
	return found
}

func (c *collection[T]) remove(id string) {
	*c = slices.DeleteFunc(*c, func(item T) bool { return item.id() == id })
}

// page answers a List call from items whose rank rises. A token holds a rank,
// so deleting an item between two calls skips no other.
func page[T interface{ rank() int }](r *request, items []T) (any, error) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(cmp.Or(query.Get("max_results"), "50"))
	if err := checkRange("maxResults", size, 1, 50); err != nil {
		return nil, err
	}
	if token := query.Get("next_token"); token != "" {
		text, _ := base64.RawURLEncoding.DecodeString(token)
		rank, err := strconv.Atoi(string(text))
		if err != nil {
			return nil, badRequest("Invalid NextToken.")
		}
		start, _ := slices.BinarySearchFunc(items, rank, func(item T, rank int) int { return item.rank() - rank })
		items = items[start:]
	}
	size = min(size, pageSize, len(items))
	out := struct {
		Items     []T
		NextToken string `json:",omitempty"`
	}{Items: append([]T{}, items[:size]...)}
	if size < len(items) {
		out.NextToken = base64.RawURLEncoding.EncodeToString([]byte(strconv.Itoa(items[size].rank())))
	}
	return out, nil
}
