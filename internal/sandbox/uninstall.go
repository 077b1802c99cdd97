package sandbox

import (
	"encoding/xml"
	"errors"
	"net/http"
	"net/url"
	"slices"
)

// uninstall removes whatever install made, the last thing first.
func (s *installation) uninstall() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func (s *installation) deleteParameters() error {
	for {
		var out struct{ Parameters []struct{ Name string } }
		in := map[string]any{"Path": "/" + s.Stack.Prefix + "/", "Recursive": true, "MaxResults": 10}
		if err := s.client("ssm").JSON("GetParametersByPath", in, &out); err != nil || len(out.Parameters) == 0 {
			return err
		}
		for _, p := range out.Parameters {
			if err := s.client("ssm").JSON("DeleteParameter", p, nil); err != nil {
				return err
			}
		}
	}
}

func (s *installation) deleteBucket(bucket string) error {
	type version struct {
		Key string
		ID  string `xml:"VersionId"`
	}
	for s3 := s.client("s3"); ; {
		reply, err := s3.Do(http.MethodGet, "/"+bucket+"?versions", nil, nil)
		if err != nil {
			return err
		}
		var page struct{ Version, DeleteMarker []version }
		if err := xml.Unmarshal(reply.Body, &page); err != nil {
			return err
		}
		versions := slices.Concat(page.Version, page.DeleteMarker)
		for _, v := range versions {
			object := url.URL{Path: "/" + bucket + "/" + v.Key, RawQuery: url.Values{"versionId": {v.ID}}.Encode()}
			if _, err := s3.Do(http.MethodDelete, object.RequestURI(), nil, nil); err != nil {
				return err
			}
		}
		// A page that is not full is the last.
		if len(versions) < 1000 {
			_, err := s3.Do(http.MethodDelete, "/"+bucket, nil, nil)
			return err
		}
	}
}
