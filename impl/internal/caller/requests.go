package caller

import (
	"fmt"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// Order is the call that gives the masters an order.
func Order(order wire.Order) retry.Call {
	return retry.Call{Kind: retry.Mutation, Shard: retry.Masters, Body: wire.Encode(order)}
}

// Question is the call that asks the masters a question.
func Question(question wire.Question) retry.Call {
	return retry.Call{Kind: retry.Lookup, Shard: retry.Masters, Body: wire.Encode(question)}
}

// Export is the call that asks the masters for a credential.
func Export(export wire.Export) retry.Call {
	return retry.Call{Kind: retry.Export, Shard: retry.Masters, Body: wire.Encode(export)}
}

// Answer reads the result of a call that changes nothing.
func Answer[T any](result []byte, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	if value, err = wire.Borrow[T](result); err != nil {
		return value, fmt.Errorf("%w: the answer cannot be read: %w", api.ErrNotApplied, err)
	}
	return value, nil
}
