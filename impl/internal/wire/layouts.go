package wire

import (
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// layOut writes or reads what a pointer points to, and reports whether that is a packed type.
// The order of the fields below is part of the stored format.
func (p *packer) layOut(pointer any) bool {
	switch value := pointer.(type) {
	case *retry.Request:
		p.request(value)
	case *retry.Reply:
		p.reply(value)
	case *Operation:
		p.operation(value)
	case *Lookup:
		flag(p, &value.Found)
		blob(p, &value.Value)
	case *takeover.Message:
		p.message(value)
	case *takeover.Record:
		p.record(value)
	case *takeover.Mutation:
		p.mutation(value)
	case *Report:
		p.report(value)
	case *Tidings:
		p.tidings(value)
	default:
		return false
	}
	return true
}

func (p *packer) request(r *retry.Request) {
	number(p, &r.Kind)
	text(p, &r.To)
	text(p, &r.Shard)
	p.call(&r.Call)
	blob(p, &r.Body)
	number(p, &r.Epoch)
	number(p, &r.Lowest)
	number(p, &r.Limit)
}

func (p *packer) reply(r *retry.Reply) {
	number(p, &r.Kind)
	text(p, &r.From)
	p.call(&r.Call)
	number(p, &r.Status)
	blob(p, &r.Result)
	number(p, &r.Epoch)
	texts(p, &r.Route)
}

func (p *packer) call(id *retry.CallID) {
	text(p, &id.Session)
	number(p, &id.Sequence)
}

func (p *packer) operation(o *Operation) {
	number(p, &o.Verb)
	text(p, &o.Table)
	number(p, &o.Schema)
	text(p, &o.Key)
	blob(p, &o.Value)
	blob(p, &o.Expected)
}

func (p *packer) message(m *takeover.Message) {
	number(p, &m.Kind)
	text(p, &m.From)
	text(p, &m.To)
	p.move(&m.Move)
	p.batch(&m.Batch)
	p.position(&m.Held)
	flag(p, &m.Pending)
	number(p, &m.Sequence)
}

func (p *packer) record(r *takeover.Record) {
	number(p, &r.Phase)
	p.move(&r.Move)
	p.position(&r.Held)
	number(p, &r.Base)
}

func (p *packer) move(m *takeover.Move) {
	text(p, &m.Shard)
	number(p, &m.Epoch)
	text(p, &m.Source)
	text(p, &m.Destination)
	number(p, &m.Backlog)
}

func (p *packer) position(at *takeover.Position) {
	text(p, &at.Key)
	flag(p, &at.Copied)
	number(p, &at.Sequence)
}

func (p *packer) batch(b *takeover.Batch) {
	p.position(&b.From)
	p.position(&b.To)
	number(p, &b.Base)
	p.items(&b.Items)
	for i := range list(p, &b.Mutations) {
		p.mutation(&b.Mutations[i])
	}
}

func (p *packer) mutation(m *takeover.Mutation) {
	number(p, &m.Sequence)
	p.items(&m.Items)
}

func (p *packer) items(items *[]takeover.Item) {
	for i := range list(p, items) {
		item := &(*items)[i]
		text(p, &item.Key)
		blob(p, &item.Value)
		flag(p, &item.Deleted)
	}
}

func (p *packer) report(r *Report) {
	text(p, &r.Address)
	text(p, &r.HTTP)
	number(p, &r.PID)
	flag(p, &r.Ready)
	flag(p, &r.HasSchema)
	number(p, &r.Directory)
	number(p, &r.Term)
	texts(p, &r.Voters)
	texts(p, &r.Learners)
	for i := range list(p, &r.Moves) {
		move := &r.Moves[i]
		text(p, &move.Shard)
		number(p, &move.Epoch)
		number(p, &move.Phase)
		number(p, &move.Sent)
	}
}

func (p *packer) tidings(t *Tidings) {
	number(p, &t.Term)
	number(p, &t.Version)
	if d := optional(p, &t.Directory); d != nil {
		p.directory(d)
	}
	number(p, &t.Schema)
	for i := range list(p, &t.Peers) {
		text(p, &t.Peers[i].Name)
		flag(p, &t.Peers[i].Alive)
	}
}

func (p *packer) directory(d *Directory) {
	number(p, &d.Version)
	number(p, &d.Shards)
	for i := range list(p, &d.Members) {
		l := &d.Members[i]
		text(p, &l.Name)
		text(p, &l.Group)
		text(p, &l.Address)
		text(p, &l.Replaces)
		flag(p, &l.Leaving)
		flag(p, &l.Removed)
	}
	texts(p, &d.Draining)
	texts(p, &d.Revoked)
}
