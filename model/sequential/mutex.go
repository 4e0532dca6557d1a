package sequential

// Lock is the state of a mutex.
type Lock bool

// The states of a mutex.
const (
	Free Lock = false
	Held Lock = true
)

func (l Lock) String() string {
	if l == Held {
		return "held"
	}
	return "free"
}

// MutexInput is Acquire or Release.
type MutexInput Lock

// The operations on a mutex. Each is refused if the mutex is already as it would leave it.
const (
	Acquire = MutexInput(Held)
	Release = MutexInput(Free)
)

func (in MutexInput) String() string {
	if in == Acquire {
		return "acquire"
	}
	return "release"
}

// Refusal is the output of an operation that either succeeds, which is false, or is refused.
type Refusal bool

func (r Refusal) String() string {
	if r {
		return "a refusal"
	}
	return ""
}

// Mutex is a lock that starts free. It does not track its holder: any client may release it.
func Mutex() Model[Lock, MutexInput, Refusal] {
	return Model[Lock, MutexInput, Refusal]{
		Name:  "mutex",
		Apply: func(lock Lock, in MutexInput) (Lock, Refusal) { return Lock(in), lock == Lock(in) },
		Access: func(in MutexInput, refused *Refusal) (Access[Lock], bool) {
			if refused != nil && *refused {
				return needs(Lock(in)), true
			}
			return swaps(!Lock(in), Lock(in)), true
		},
	}
}
