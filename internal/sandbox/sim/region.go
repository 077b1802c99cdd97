package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// The only account, and the stack's region. They belong to the process, as the
// hosted services' storage does. Only SetHome changes them, so read them when
// they are needed and never in a package's initialisation.
var (
	Account = "123456789012"
	Region  = "us-east-1"
)

var (
	accountID = regexp.MustCompile(`^\d{12}$`)
	// commercialRegion leaves out the regions whose ARNs have another partition.
	commercialRegion = regexp.MustCompile(`^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d$`)
)

// SetHome chooses the account and the region before the process starts its
// first sandbox. An empty argument keeps the default.
func SetHome(account, region string) error {
	account, region = cmp.Or(account, Account), cmp.Or(region, Region)
	if !accountID.MatchString(account) {
		return fmt.Errorf("%q is not an account id; give 12 digits", account)
	}
	if !commercialRegion.MatchString(region) {
		return fmt.Errorf("the sandbox cannot be in the region %q; give one of the aws partition, such as eu-west-1", region)
	}
	Account, Region = account, region
	return nil
}

// SignedRegion is the region in a request's signature, or Region when the
// request has none.
func SignedRegion(r *http.Request) string {
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	// The scope is key/date/region/service/aws4_request.
	if parts := strings.Split(scope, "/"); len(parts) > 4 && parts[2] != "" {
		return parts[2]
	}
	return Region
}
