package main

import (
	"regexp"
	"strings"
	"testing"
)

var listedCommand = regexp.MustCompile(`(?m)^  (\S+)`)

func TestEveryCommandHasAnExample(t *testing.T) {
	p := program()
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		var help strings.Builder
		if status := p.Run(t.Context(), strings.Fields(queue[0]+" --help"), &help, &help); status != 0 {
			t.Fatalf("handoff%s --help exits with %d", queue[0], status)
		}
		if _, examples, _ := strings.Cut(help.String(), "Examples:\n"); !strings.Contains(examples, "handoff"+queue[0]) {
			t.Errorf("handoff%s has no example", queue[0])
		}
		_, commands, _ := strings.Cut(help.String(), "Available Commands:\n")
		commands, _, _ = strings.Cut(commands, "\n\n")
		for _, match := range listedCommand.FindAllStringSubmatch(commands, -1) {
			if name := match[1]; name != "help" && name != "completion" {
				queue = append(queue, queue[0]+" "+name)
			}
		}
	}
}
