package hosted

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"imprint/internal/sandbox/sim"
	"imprint/internal/sandbox/wire"
)

const (
	// kumoIAM is how the ARNs of kumo's IAM begin.
	kumoIAM = "arn:aws:iam::123456789012:"
	// awsManaged is how the ARNs of AWS's own policies begin. Any such policy may be attached.
	awsManaged = "arn:aws:iam::aws:policy/"

	maxPolicyVersions = 5
)

// policy is a managed policy in the API's shape.
type policy struct {
	PolicyName, Arn, Path string
	PolicyID              string `xml:"PolicyId"`
	Description           string `xml:",omitempty"`
	DefaultVersion        string `xml:"DefaultVersionId"`
	AttachmentCount       int
	CreateDate            time.Time
	Tags                  []wire.Tag `xml:"Tags>member"`

	versions []policyVersion
	// made counts the versions, the deleted ones too.
	made int
}

type policyVersion struct {
	ID               string `xml:"VersionId"`
	Document         string
	IsDefaultVersion bool
	CreateDate       time.Time
}

type attachedPolicy struct{ PolicyName, PolicyArn string }

// iamResult has the members of every result.
type iamResult struct {
	XMLName          xml.Name
	Policy           *policy
	PolicyVersion    *policyVersion
	Policies         []*policy        `xml:"Policies>member"`
	Versions         []policyVersion  `xml:"Versions>member"`
	AttachedPolicies []attachedPolicy `xml:"AttachedPolicies>member"`
	Tags             []wire.Tag       `xml:"Tags>member"`
}

// iam keeps managed policies and their attachments, since kumo's have no
// versions and cannot be AWS's own.
type iam struct {
	now func() time.Time

	mu       sync.Mutex
	policies []*policy
	// attached holds the ARNs of the policies of each "role/<name>" and "user/<name>".
	attached map[string][]string
}

// IAM stores roles and policies, and enforces none.
func IAM(now func() time.Time) sim.Service {
	s := &iam{now: now, attached: map[string][]string{}}
	return plain{queryFailures, "iam", func(w http.ResponseWriter, r *http.Request, body []byte) {
		in := form(body)
		switch result, err := s.serve(in); {
		case err != nil:
			wire.QueryError(w, wire.AsError(err))
		case result != nil:
			result.XMLName.Local = in.Get("Action") + "Result"
			text, _ := xml.Marshal(result) // Plain structs always encode.
			wire.XML(w, http.StatusOK, fmt.Sprintf("<%[1]sResponse>%[2]s</%[1]sResponse>", in.Get("Action"), text))
		default:
			reply := wire.Record(Kumo("iam"), r, body)
			reply.Body = bytes.ReplaceAll(reply.Body, []byte("<Arn>"+kumoIAM), []byte("<Arn>"+iamARN("")))
			reply.Send(w)
		}
	}}
}

func iamARN(resource string) string { return "arn:aws:iam::" + sim.Account + ":" + resource }

func noSuchEntity(name string) error {
	return &wire.Error{Status: http.StatusNotFound, Code: "NoSuchEntity", Message: name + " was not found."}
}

func iamConflict(code, message string) error {
	return &wire.Error{Status: http.StatusConflict, Code: code, Message: message}
}

// serve returns nothing for an action that is kumo's.
func (s *iam) serve(in url.Values) (*iamResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	arn, holder := in.Get("PolicyArn"), "role/"+in.Get("RoleName")
	if in.Has("UserName") {
		holder = "user/" + in.Get("UserName")
	}
	p := s.policy(arn)
	switch action := in.Get("Action"); {
	case action == "CreatePolicy":
		return s.create(in)
	case action == "ListPolicies":
		return &iamResult{Policies: s.listed()}, nil
	case strings.HasPrefix(action, "ListAttached"):
		var out iamResult
		for _, arn := range s.attached[holder] {
			out.AttachedPolicies = append(out.AttachedPolicies, attachedPolicy{arn[strings.LastIndex(arn, "/")+1:], arn})
		}
		return &out, nil
	case arn == "":
		return nil, nil
	case p == nil && !strings.HasPrefix(arn, awsManaged):
		return nil, noSuchEntity("Policy " + arn)
	case strings.HasPrefix(action, "Attach"), strings.HasPrefix(action, "Detach"):
		s.attached[holder] = slices.DeleteFunc(s.attached[holder], func(other string) bool { return other == arn })
		if strings.HasPrefix(action, "Attach") {
			s.attached[holder] = append(s.attached[holder], arn)
		}
		return &iamResult{}, nil
	case p == nil:
		return nil, wire.NotSimulated("the contents of AWS's own policies")
	}
	return s.servePolicy(p, in)
}

func (s *iam) policy(arn string) *policy {
	if i := slices.IndexFunc(s.policies, func(p *policy) bool { return p.Arn == arn }); i >= 0 {
		return s.policies[i]
	}
	return nil
}

// view copies a policy, so that it can be encoded outside the lock.
func (s *iam) view(p *policy) *policy {
	view := *p
	view.Tags = slices.Clone(p.Tags)
	for _, arns := range s.attached {
		if slices.Contains(arns, p.Arn) {
			view.AttachmentCount++
		}
	}
	return &view
}

func (s *iam) listed() (views []*policy) {
	for _, p := range s.policies {
		views = append(views, s.view(p))
	}
	return views
}

func (s *iam) create(in url.Values) (*iamResult, error) {
	p := &policy{
		PolicyName: in.Get("PolicyName"), Path: cmp.Or(in.Get("Path"), "/"), Description: in.Get("Description"),
		PolicyID: "ANPA" + strings.ToUpper(wire.UUID()[24:]), CreateDate: s.now().UTC(),
	}
	p.Arn = iamARN("policy" + p.Path + p.PolicyName)
	if slices.ContainsFunc(s.policies, func(other *policy) bool { return other.PolicyName == p.PolicyName }) {
		return nil, iamConflict("EntityAlreadyExists", "A policy called "+p.PolicyName+" already exists.")
	}
	if err := p.addVersion(in.Get("PolicyDocument"), true, p.CreateDate); err != nil {
		return nil, err
	}
	p.retag(in)
	s.policies = append(s.policies, p)
	return &iamResult{Policy: s.view(p)}, nil
}

func (s *iam) servePolicy(p *policy, in url.Values) (*iamResult, error) {
	i := slices.IndexFunc(p.versions, func(v policyVersion) bool { return v.ID == in.Get("VersionId") })
	action := in.Get("Action")
	if i < 0 && slices.Contains([]string{"GetPolicyVersion", "SetDefaultPolicyVersion", "DeletePolicyVersion"}, action) {
		return nil, noSuchEntity("Version " + in.Get("VersionId"))
	}
	var out iamResult
	switch action {
	case "GetPolicy":
		out.Policy = s.view(p)
	case "DeletePolicy":
		if s.view(p).AttachmentCount > 0 || len(p.versions) > 1 {
			return nil, iamConflict("DeleteConflict", "Cannot delete a policy that is attached or has several versions.")
		}
		s.policies = slices.DeleteFunc(s.policies, func(other *policy) bool { return other == p })
	case "TagPolicy", "UntagPolicy", "ListPolicyTags":
		p.retag(in)
		out.Tags = slices.Clone(p.Tags)
	case "CreatePolicyVersion":
		if err := p.addVersion(in.Get("PolicyDocument"), in.Get("SetAsDefault") == "true", s.now().UTC()); err != nil {
			return nil, err
		}
		out.PolicyVersion = new(p.versions[0])
	case "ListPolicyVersions":
		out.Versions = slices.Clone(p.versions)
	case "GetPolicyVersion":
		out.PolicyVersion = new(p.versions[i])
	case "SetDefaultPolicyVersion":
		p.setDefault(p.versions[i].ID)
	case "DeletePolicyVersion":
		if p.versions[i].IsDefaultVersion {
			return nil, iamConflict("DeleteConflict", "Cannot delete the default version of a policy.")
		}
		p.versions = slices.Delete(p.versions, i, i+1)
	default:
		return nil, wire.NotSimulated("IAM's " + action)
	}
	return &out, nil
}

// addVersion puts the new version first. IAM returns a document URL-encoded.
func (p *policy) addVersion(document string, asDefault bool, now time.Time) error {
	if !json.Valid([]byte(document)) {
		return wire.Refuse("MalformedPolicyDocument", "Syntax errors in policy.")
	}
	if len(p.versions) == maxPolicyVersions {
		return iamConflict("LimitExceeded", "A managed policy can have up to 5 versions.")
	}
	p.made++
	encoded := strings.ReplaceAll(url.QueryEscape(document), "+", "%20")
	v := policyVersion{ID: fmt.Sprint("v", p.made), Document: encoded, CreateDate: now}
	if p.versions = slices.Insert(p.versions, 0, v); asDefault {
		p.setDefault(v.ID)
	}
	return nil
}

func (p *policy) setDefault(id string) {
	p.DefaultVersion = id
	for i := range p.versions {
		p.versions[i].IsDefaultVersion = p.versions[i].ID == id
	}
}

// retag applies the Tags and the TagKeys of a request.
func (p *policy) retag(in url.Values) {
	remove := func(key string) { p.Tags = slices.DeleteFunc(p.Tags, func(t wire.Tag) bool { return t.Key == key }) }
	for n := 1; in.Has(fmt.Sprint("TagKeys.member.", n)); n++ {
		remove(in.Get(fmt.Sprint("TagKeys.member.", n)))
	}
	for n := 1; in.Has(fmt.Sprintf("Tags.member.%d.Key", n)); n++ {
		member := fmt.Sprint("Tags.member.", n)
		remove(in.Get(member + ".Key"))
		p.Tags = append(p.Tags, wire.Tag{Key: in.Get(member + ".Key"), Value: in.Get(member + ".Value")})
	}
}
