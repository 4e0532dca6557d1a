package credentials_test

import (
	"fmt"
	"log"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// An administrator exports a credential, which can only be a client's.
func Example() {
	authority := must(credentials.NewAuthority())
	master := must(authority.Issue(credentials.Identity{Role: credentials.Master, Name: "m1"}, 0))
	admin := must(authority.Issue(credentials.Identity{Role: credentials.Admin, Name: "ops"}, 0))

	request := credentials.NewRequest()
	requester := credentials.Holder{Identity: admin.Identity(), Expiry: admin.Expiry()}
	grant := must(master.Grant(request.PublicKey(), requester, 0))
	exported := must(request.Assemble(grant))

	fmt.Println(exported.Identity())
	// Output: client ops
}
