package master

import (
	"cmp"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// answer ends a read that a quorum has confirmed.
func (m *Master) answer(request retry.Request) {
	var refusal *wire.Refusal
	switch request.Kind {
	case retry.Locate:
		refusal = m.locate(request)
	case retry.Export:
		refusal = m.export(request)
	default:
		refusal = m.lookUp(request)
	}
	if refusal != nil {
		m.Deny(request, refusal)
	}
}

func (m *Master) locate(request retry.Request) *wire.Refusal {
	placement, exists := m.shardMap.core.Placement(request.Shard)
	if !exists {
		return wire.Refuse(api.ErrNotFound, "there is no such shard")
	}
	m.WithRetry(func(fx *retry.ServerEffects) { m.Retry.Located(request, m.routeTo(placement), fx) })
	return nil
}

func (m *Master) routeTo(placement takeover.Placement) retry.Route {
	group := string(cmp.Or(placement.Owner, placement.Move.Destination))
	leader, _ := m.leaderOf(group)
	return m.Route(group, leader)
}

func (m *Master) export(request retry.Request) *wire.Refusal {
	caller, connected := m.Caller(&request)
	if !connected {
		m.TurnAway(request, nil)
		return nil
	}
	var grant wire.Grant
	wish, err := wire.Decode[wire.Export](request.Body)
	if err == nil {
		grant.Certificate, err = m.grant(wish.PublicKey, caller.Holder, wish.Life)
	}
	if err != nil {
		return wire.Refuse(api.ErrInvalid, "%v", err)
	}
	for _, listing := range m.Groups[api.Masters] {
		grant.Masters = append(grant.Masters, listing.Member)
	}
	member.Answer(&m.Base, request, grant)
	return nil
}

func (m *Master) lookUp(request retry.Request) *wire.Refusal {
	switch question, err := wire.Decode[wire.Question](request.Body); {
	case err != nil:
		return wire.Refuse(api.ErrInvalid, "the question cannot be read: %v", err)
	case question.Table != nil:
		return m.lookUpTable(request, *question.Table)
	case question.Task != nil:
		return m.lookUpTask(request, *question.Task)
	case question.TasksAfter != nil:
		member.Answer(&m.Base, request, m.tasksAfter(*question.TasksAfter))
	case question.Schema:
		member.Answer(&m.Base, request, m.describeSchema())
	default:
		member.Answer(&m.Base, request, m.status())
	}
	return nil
}

func (m *Master) lookUpTable(request retry.Request, name string) *wire.Refusal {
	table, exists := m.schema.core.Table(name)
	if !exists {
		return wire.Refuse(api.ErrNoTable, "there is no table %q", name)
	}
	answer := wire.Table{Schema: table.Created}
	for _, placement := range m.placements() {
		answer.Routes = append(answer.Routes, m.routeTo(placement))
	}
	member.Answer(&m.Base, request, answer)
	return nil
}

func (m *Master) describeSchema() api.Schema {
	schema := m.schema.core.Schema()
	described := api.Schema{Version: uint64(schema.Version), Tables: make([]string, len(schema.Tables))}
	for i, table := range schema.Tables {
		described.Tables[i] = table.Name
	}
	return described
}

func (m *Master) lookUpTask(request retry.Request, id string) *wire.Refusal {
	task := m.registry.core.Task(registration.TaskID(id))
	if task.Status() == registration.Absent {
		return wire.Refuse(api.ErrNotFound, "there is no task %q", id)
	}
	described := m.describeTask(task)
	if described.Result != nil {
		described.Result.Output, _ = member.Get[[]byte](&m.Base, outputsPrefix+id)
	}
	member.Answer(&m.Base, request, described)
	return nil
}

// taskPageBytes is the size at which a page of tasks ends.
const taskPageBytes = 1 << 20

func (m *Master) tasksAfter(serial uint64) (page wire.TaskPage) {
	size := 0
	for task := range m.registry.core.TasksAfter(serial) {
		page.Tasks = append(page.Tasks, m.describeTask(task))
		if size += len(wire.Encode(page.Tasks[len(page.Tasks)-1])); size >= taskPageBytes {
			page.Next = task.Serial
			break
		}
	}
	return page
}
