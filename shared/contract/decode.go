package contract

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Decode reads a request into the struct that v points to. Unlike
// encoding/json it matches names exactly and refuses unknown and repeated
// ones. Every failure is an InvalidRequest that quotes no value.
func Decode(data []byte, v any) error {
	if !json.Valid(data) || !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return Errorf(InvalidRequest, "the request must be one JSON object")
	}
	if err := checkNames(data, reflect.TypeOf(v), ""); err != nil {
		return err
	}
	err := json.Unmarshal(data, v)
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Errorf(InvalidRequest, "field %q must be %s", e.Field, describe(e.Type))
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return Errorf(InvalidRequest, "field \"document_base64\" is not standard base64")
	}
	if err != nil {
		return Errorf(InvalidRequest, "%w", err)
	}
	return nil
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string (encode structured content as text first, with jsonencode in Terraform)"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "a base64 string"
		}
		return "a list"
	default:
		return "an object"
	}
}

// checkNames walks valid JSON beside the type that will hold it. A value of
// the wrong shape is left for json.Unmarshal to report.
func checkNames(data []byte, t reflect.Type, path string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t == reflect.TypeFor[time.Time]() {
		if json.Unmarshal(data, new(time.Time)) != nil {
			return Errorf(InvalidRequest, "field %q must be an RFC 3339 time, such as 2030-01-31T17:00:00Z",
				strings.TrimSuffix(path, "."))
		}
		return nil
	}
	list := t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct
	if !list && t.Kind() != reflect.Struct {
		return nil
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if open, _ := dec.Token(); list && open != json.Delim('[') || !list && open != json.Delim('{') {
		return nil
	}
	seen := map[string]bool{}
	for dec.More() {
		var inner reflect.Type
		innerPath := path
		if list {
			inner = t.Elem()
		} else {
			token, _ := dec.Token()
			name, _ := token.(string)
			fields := fieldTypes(t)
			if inner = fields[name]; inner == nil {
				return Errorf(InvalidRequest, "unknown field %.100q: did you mean %q?",
					path+name, path+nearest(name, slices.Sorted(maps.Keys(fields))))
			}
			if seen[name] {
				return Errorf(InvalidRequest, "field %q is given twice", path+name)
			}
			seen[name], innerPath = true, path+name+"."
		}
		var value json.RawMessage
		if err := dec.Decode(&value); err != nil {
			return Errorf(InvalidRequest, "%w", err)
		}
		if err := checkNames(value, inner, innerPath); err != nil {
			return err
		}
	}
	return nil
}

func fieldTypes(t reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			types[name] = field.Type
		}
	}
	return types
}

// nearest returns the candidate that the fewest edits turn word into.
func nearest(word string, candidates []string) string {
	word = strings.ToLower(word[:min(len(word), 64)])
	return slices.MinFunc(candidates, func(a, b string) int { return distance(word, a) - distance(word, b) })
}

// distance counts the letters to delete from a and to insert into it. A deletion
// weighs more, so that a shortened name is still nearest to its full form.
func distance(a, b string) int {
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			next := max(common[j], common[j+1])
			if a[i] == b[j] {
				next = diagonal + 1
			}
			diagonal, common[j+1] = common[j+1], next
		}
	}
	return 3*(len(a)-common[len(b)]) + len(b) - common[len(b)]
}

// fieldsOf returns the JSON of each field that v would write.
func fieldsOf(v any) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	recode(v, &fields)
	return fields
}

// recode copies between this package's own types through JSON. Only a NaN can
// fail, and it leaves to unchanged.
func recode(from, to any) {
	if data, err := json.Marshal(from); err == nil {
		_ = json.Unmarshal(data, to)
	}
}
