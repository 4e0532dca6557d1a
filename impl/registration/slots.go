package registration

// held is a slot of a node: its Record, and what is only in memory.
type held struct {
	Record
	killing Status // the task is being killed: Cancelled or Interrupted
}

// Exited says that nothing is left of a task.
func (n *Node) Exited(seat Seat, result Result, fx *Effects) {
	h := n.find(seat)
	if h == nil || h.Status != Running {
		return
	}
	outcome := h.outcome(result)
	if outcome == h.killing {
		n.record(fx, "Kill", slot(seat))
	} else {
		n.record(fx, "Exit", slot(seat), status(outcome))
	}
	h.save(Record{Seat: seat, Task: h.Task, Status: outcome, Owed: h.Owed, Result: result.withinLimits()}, fx)
	if h.killing = Absent; !h.Owed {
		n.sendUpdate(h, fx)
	}
}

// outcome lets a task that beat its cancellation keep its own.
func (h *held) outcome(result Result) Status {
	switch {
	case h.killing == Interrupted, h.killing == Cancelled && result.Killed:
		return h.killing
	case result.succeeded():
		return Finished
	default:
		return Failed
	}
}

// accept may replace a task that has ended, since the masters reuse a slot only after committing that.
func (n *Node) accept(m Message, fx *Effects) {
	if h := n.slot(m.Seat); m.Seat.Launch > h.Seat.Launch {
		n.record(fx, "Accept", slot(m.Seat), launch(m.Seat))
		h.save(Record{Seat: m.Seat, Task: m.Task, Status: Running, Owed: true}, fx)
		n.record(fx, "Start", slot(m.Seat))
		fx.Start = append(fx.Start, Job{m.Task, m.Seat, m.Payload})
		n.sendUpdate(h, fx)
	}
}

func (n *Node) cancel(seat Seat, fx *Effects) {
	switch h := n.slot(seat); {
	case seat.Launch > h.Seat.Launch:
		n.record(fx, "Refuse", slot(seat), launch(seat))
		h.save(Record{Seat: seat, Status: Refused}, fx)
		n.sendUpdate(h, fx)
	case seat == h.Seat && h.Status == Running && h.killing == Absent:
		n.record(fx, "HearCancel", slot(seat), launch(seat))
		h.kill(Cancelled, fx)
	}
}

func (n *Node) interrupt(fx *Effects) {
	for i := range n.slots {
		if h := &n.slots[i]; h.Status == Running {
			h.kill(Interrupted, fx)
		}
	}
}

func (h *held) kill(as Status, fx *Effects) {
	if h.killing == Absent {
		fx.Kill = append(fx.Kill, Job{Task: h.Task, Seat: h.Seat})
	}
	h.killing = as
}

func (n *Node) hearAck(m Message, fx *Effects) {
	h := n.find(m.Seat)
	if h == nil || m.Status == Absent || m.Status != h.oldest() {
		return
	}
	n.record(fx, "HearAck", slot(m.Seat), launch(m.Seat), status(m.Status))
	record := Record{Seat: h.Seat}
	if h.Owed {
		record = h.Record
		record.Owed = false
	}
	h.save(record, fx)
	n.sendUpdate(h, fx)
}

func (n *Node) sendUpdates(fx *Effects) {
	for i := range n.slots {
		n.sendUpdate(&n.slots[i], fx)
	}
}

// sendUpdate keeps a task's updates in order by sending only the oldest.
func (n *Node) sendUpdate(h *held, fx *Effects) {
	update := Message{Kind: Update, Seat: h.Seat, Status: h.oldest()}
	if n.phase != registered || update.Status == Absent {
		return
	}
	if update.Status.Final() {
		update.Result = h.Result
	}
	n.record(fx, "SendUpdate", slot(h.Seat))
	n.send(update, fx)
}

// oldest is the first update that is not acknowledged, or Absent.
func (h *held) oldest() Status {
	switch {
	case h.Owed:
		return Running
	case h.Status.Final():
		return h.Status
	default:
		return Absent
	}
}

// seats lists every task whose final update is not acknowledged.
func (n *Node) seats() (seats []Seat) {
	for i := range n.slots {
		if h := &n.slots[i]; h.Status != Absent {
			seats = append(seats, h.Seat)
		}
	}
	return seats
}

// save is the one way to change a record.
func (h *held) save(record Record, fx *Effects) {
	h.Record = record
	fx.Store = append(fx.Store, record)
}

func (n *Node) slot(seat Seat) *held {
	for len(n.slots) <= int(seat.Slot) {
		n.slots = append(n.slots, held{})
	}
	return &n.slots[seat.Slot]
}

func (n *Node) find(seat Seat) *held {
	if int(seat.Slot) < len(n.slots) && n.slots[seat.Slot].Seat == seat {
		return &n.slots[seat.Slot]
	}
	return nil
}
