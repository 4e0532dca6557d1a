package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/checker/replay"
)

// Find returns the protocol of a name, or an error that lists the names.
func Find(name string, among []Protocol) (Protocol, error) {
	var names []string
	for _, p := range among {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Protocol{}, fmt.Errorf("there is no %q; choose from %s", name, strings.Join(names, ", "))
}

// Implemented returns those of some protocols that have cores.
func Implemented(among []Protocol) []Protocol {
	return slices.DeleteFunc(slices.Clone(among), func(p Protocol) bool { return p.Cores == nil })
}

// ReplayOptions returns the options that judge the histories of some protocols.
func ReplayOptions(protocols ...Protocol) (options replay.Options) {
	for _, p := range protocols {
		options.Specs, options.Models = append(options.Specs, p.Specs...), append(options.Models, p.Models...)
	}
	options.Follow = follower(protocols)
	return options
}
