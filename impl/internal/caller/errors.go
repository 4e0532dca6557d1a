package caller

import (
	"errors"
	"fmt"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// ErrExpired is the cause of a call's end when its session has expired.
var ErrExpired = errors.New("the cluster has dropped the call's session")

// Refused returns the error of a call that was turned down.
func Refused(why error) error { return refusal{why} }

// refusal is a call that was turned down. Its message is the reason alone.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{api.ErrNotApplied, r.error} }

// errorOf returns the error of a call that has ended, given what stopped it if anything did.
func errorOf(ending retry.Ending, stopped error) error {
	var cause error
	switch ending.Status {
	case retry.Done:
		return nil
	case retry.Refused, retry.Denied:
		if cause = wire.ParseRefusal(ending.Result); ending.Outcome == retry.NotApplied {
			return refusal{cause}
		}
	case retry.Expired:
		cause = ErrExpired
	default:
		cause = fmt.Errorf("%w (latest attempt: %v)", stopped, ending.Status)
	}
	if ending.Outcome == retry.NotApplied {
		return fmt.Errorf("%w: %w", api.ErrNotApplied, cause)
	}
	return fmt.Errorf("%w: %w", api.ErrUnknown, cause)
}
