package master

import (
	"errors"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// permit decides what depends on who gives an order, which the log does not say.
func permit(client member.Peer, body []byte) *wire.Refusal {
	switch order, err := wire.Decode[wire.Order](body); {
	case err != nil:
		return wire.Refuse(api.ErrInvalid, "the order cannot be read: %v", err)
	case !order.ForClients() && client.Identity.Role != credentials.Admin:
		return wire.Refuse(api.ErrDenied, "this takes an administrator's credential")
	default:
		return nil
	}
}

// sessions is the masters' state as the retry core applies a request to it.
type sessions struct {
	member.Items
	master *Master
}

func (m *Master) sessions(retry.ShardID) retry.Shard {
	return sessions{member.Items{Base: &m.Base, Prefix: sessionsPrefix}, m}
}

func (s sessions) Write(items []takeover.Item) bool {
	s.Store(items)
	return true
}

// Run may change the store itself, since Write never refuses.
func (s sessions) Run(body []byte) retry.Change {
	order, err := wire.Decode[wire.Order](body)
	var result []byte
	if err == nil {
		result, err = s.master.carryOut(&order)
	}
	if refusal, explained := errors.AsType[*wire.Refusal](err); explained {
		return member.Refusal(refusal)
	} else if err != nil {
		return member.Refusal(wire.Refuse(api.ErrInvalid, "%v", err))
	}
	return retry.Change{Result: result}
}

// carryOut takes the orders for clients first, as Order.ForClients promises.
func (m *Master) carryOut(order *wire.Order) ([]byte, error) {
	switch {
	case order.CreateTable != nil:
		return nil, m.createTable(*order.CreateTable)
	case order.SubmitTask != nil:
		return nil, m.submit(order.SubmitTask)
	case order.CancelTask != nil:
		return nil, m.cancel(*order.CancelTask)
	case order.Move != nil:
		return m.beginMove(order.Move)
	case order.Abort != nil:
		return nil, m.abortMove(order.Abort)
	case order.Drain != nil:
		return nil, m.drain(order.Drain)
	case order.AddGroup != nil:
		return nil, m.addGroup(order.AddGroup)
	case order.Replace != nil:
		return nil, m.replace(order.Replace)
	case order.Remove != nil:
		return nil, m.remove(*order.Remove)
	case order.Revoke != nil:
		return nil, m.revoke(*order.Revoke)
	default:
		return nil, errors.New("the order is empty")
	}
}
