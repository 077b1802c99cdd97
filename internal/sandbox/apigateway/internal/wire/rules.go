package wire

import (
	"crypto/rand"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"imprint/internal/sandbox/sim"
)

// Default quotas that both kinds of API have.
const (
	MaxRoutes      = 300
	MaxAuthorizers = 10

	maxStages      = 10
	maxVariables   = 100
	maxDescription = 1024
)

// Refusals of an integration.
var (
	ErrInvalidARN   = BadRequest("Invalid ARN specified in the request")
	ErrNoHTTPMethod = BadRequest("Enumeration value for HttpMethod must be non-empty")
)

// Methods are the HTTP methods that an API can define.
var Methods = []string{"GET", "PUT", "POST", "DELETE", "PATCH", "OPTIONS", "HEAD", "ANY"}

var (
	stageName     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`) })
	variableName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w{1,64}$`) })
	variableValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9\-._~:/?#&=,]{1,512}$`) })
	pathPart      = regexp.MustCompile(`^([\w.,:-]+|\{[\w.-]+\+?\})$`)
	arnFields     = regexp.MustCompile(`^arn:aws(-[a-z-]+)?:[a-z0-9-]+:[^:]*:[^:]*:.`)
	placeholder   = regexp.MustCompile(`\$\{stageVariables\.\w+\}|\{[\w.-]+\+?\}`)
)

// NewID makes a random id of n lower-case letters and digits, n at most 26.
func NewID(n int) string { return strings.ToLower(rand.Text()[:n]) }

// NoAPI is the refusal for an unknown API id.
func NoAPI(id string) error {
	return NotFound("Invalid API identifier specified %s:%s", sim.Account, id)
}

// Mappings returns the domains that map an API's stage, or any of its stages
// when stage is empty.
type Mappings func(api, stage string) []string

// CheckUnmapped refuses to delete what a domain still maps.
func (m Mappings) CheckUnmapped(api, stage string) error {
	if domains := m(api, stage); len(domains) > 0 {
		return BadRequest("Deleting %s failed. Please remove all base path mappings related to it in your domains: %s",
			strings.TrimSuffix(api+"/"+stage, "/"), strings.Join(domains, ", "))
	}
	return nil
}

// AccessLog is a stage's access log settings.
type AccessLog struct {
	DestinationARN string `json:"destinationArn,omitempty"`
	Format         string `json:"format,omitempty"`
}

// CheckRoomForStage refuses a name that is taken, and a stage too many.
func CheckRoomForStage[T any](stages map[string]*T, name string) error {
	if stages[name] != nil {
		return Conflict("Stage already exists")
	}
	if len(stages) >= maxStages {
		return OverQuota("Stages for this API")
	}
	return nil
}

// CheckStageName checks a stage's name.
func CheckStageName(name string) error {
	if !stageName().MatchString(name) {
		return BadRequest("Stage name only allows a-zA-Z0-9_-")
	}
	return nil
}

// CheckVariables checks stage variables.
func CheckVariables(variables map[string]string) error {
	if len(variables) > maxVariables {
		return OverQuota("stage variables for this stage")
	}
	for _, name := range Keys(variables) {
		if !variableName().MatchString(name) {
			return BadRequest("Invalid stage variable name: %s. Please use alphanumeric characters and underscores only", name)
		}
		if !variableValue().MatchString(variables[name]) {
			return BadRequest("Invalid stage variable value for %s. Please use values with alphanumeric characters and the symbols -._~:/?#&=,", name)
		}
	}
	return nil
}

// CheckDescription applies the HTTP APIs' limit. REST APIs document none, so
// their stages and deployments get the same.
func CheckDescription(text string) error {
	if utf8.RuneCountInString(text) > maxDescription {
		return BadRequest("Description must have length less than or equal to %d", maxDescription)
	}
	return nil
}

// CheckPathPart checks one segment of a resource's or a route's path.
func CheckPathPart(part string) error {
	if !pathPart.MatchString(part) {
		return BadRequest("Resource's path part only allow a-zA-Z0-9._-: or a valid greedy path variable and curly braces at the beginning and the end.")
	}
	return nil
}

// CheckEndpoint checks the URI of an HTTP integration. Variables may stand
// for any part of it but the scheme.
func CheckEndpoint(uri string) error {
	u, err := url.Parse(placeholder.ReplaceAllString(uri, "0"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return BadRequest("Invalid HTTP endpoint specified for URI")
	}
	return nil
}

// CheckARN checks the fields that every ARN has.
func CheckARN(arn string) error {
	if !arnFields.MatchString(arn) {
		return ErrInvalidARN
	}
	return nil
}

// OneOf checks a value of an enumeration.
func OneOf(field, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return BadRequest("1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: Member must satisfy enum value set: [%s]",
			value, field, strings.Join(allowed, ", "))
	}
	return nil
}

// Require is a BadRequestException unless ok. With cmp.Or it makes a list of rules.
func Require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return BadRequest(format, args...)
}
