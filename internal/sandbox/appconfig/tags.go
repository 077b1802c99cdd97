package appconfig

import (
	"maps"
	"strings"
)

// tagStore has an entry, by ARN, for every resource that can be tagged.
type tagStore map[string]map[string]string

type tagged struct{ Tags map[string]string }

// register makes a new resource taggable, with the tags in the request. It is
// the last step of a create that can fail.
func (t tagStore) register(r *request, resource string) error {
	return t.setTags(r, resource, map[string]string{})
}

// unregister forgets the tags of a resource and of all that lies under it.
func (t tagStore) unregister(resource string) {
	maps.DeleteFunc(t, func(key string, _ map[string]string) bool { return strings.HasPrefix(key+"/", resource+"/") })
}

func (t tagStore) setTags(r *request, resource string, tags map[string]string) error {
	var in tagged
	if err := r.decode(&in); err != nil {
		return err
	}
	maps.Copy(tags, in.Tags)
	if err := require(len(tags) <= 50, "tags", tags, "have length less than or equal to 50"); err != nil {
		return err
	}
	t[resource] = tags
	return nil
}

func (t tagStore) tagsOf(r *request) (map[string]string, error) {
	tags, ok := t[r.path["arn"]]
	if !ok {
		return nil, notFound("Resource %s could not be found.", r.path["arn"])
	}
	return tags, nil
}

func (t tagStore) listTags(r *request) (any, error) {
	tags, err := t.tagsOf(r)
	return tagged{tags}, err
}

func (t tagStore) tagResource(r *request) (any, error) {
	tags, err := t.tagsOf(r)
	if err != nil {
		return nil, err
	}
	return nil, t.setTags(r, r.path["arn"], maps.Clone(tags))
}

func (t tagStore) untagResource(r *request) (any, error) {
	tags, err := t.tagsOf(r)
	for _, key := range r.URL.Query()["tagKeys"] {
		delete(tags, key)
	}
	return nil, err
}
