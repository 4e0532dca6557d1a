package sim

// The rules that a run keeps at all times, beyond those that its history is judged by.
const (
	keepsRunning   = "a member stops only for a true reason"
	comesToRest    = "a process sleeps when it has nothing to do"
	understood     = "no member drops another's message"
	oneLeader      = "one member leads a group at a time"
	failsTruly     = "a call fails only for a true reason"
	tablesStay     = "a table that was created stays"
	startsOnce     = "a task starts at most once"
	taskShownTruly = "a task's final status is true, and never changes"
)

// The rules that it keeps once a quorum of each group is healed.
const (
	callsEnd      = "every call ends"
	changesEnd    = "every change of members ends"
	movesEnd      = "every move ends"
	membersReady  = "every healed member becomes ready"
	tasksEnd      = "every task ends, if its node was healed or removed"
	replicasAgree = "the replicas of a group come to hold the same state"
)
