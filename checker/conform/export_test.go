package conform

// WithRoom returns a spec whose instances are archived once this many are live.
func (spec Spec) WithRoom(room int) Spec {
	return Spec{spec.name, func() (follower, error) {
		f, err := spec.start()
		f.(inspected).setRoom(room)
		return f, err
	}}
}

// InMemory counts the instances that are not on disk alone.
func (c *Checker) InMemory() (count int) {
	for _, f := range c.followers {
		count += f.(inspected).inMemory()
	}
	return count
}

type inspected interface {
	setRoom(int)
	inMemory() int
}

func (all *instances[S]) setRoom(room int) { all.room = room }
func (all *instances[S]) inMemory() int    { return len(all.live) + len(all.idle) }
