package explore

import "github.com/handoff-protocols/handoff/model"

// rulebook holds a machine's rules by kind.
type rulebook[S any] struct {
	initially, always, everyStep, sometimes, someStep, leadsTo []numbered[S]
}

// numbered is a rule with its position in Machine.Rules.
type numbered[S any] struct {
	*model.Rule[S]
	number int
}

func newRulebook[S any](rules []model.Rule[S]) rulebook[S] {
	var book rulebook[S]
	byKind := map[model.RuleKind]*[]numbered[S]{
		model.AlwaysRule:    &book.always,
		model.EveryStepRule: &book.everyStep,
		model.RefinesRule:   &book.everyStep,
		model.SometimesRule: &book.sometimes,
		model.SomeStepRule:  &book.someStep,
		model.LeadsToRule:   &book.leadsTo,
	}
	for i := range rules {
		if list := byKind[rules[i].Kind]; list != nil { // After rules are part of their moves
			*list = append(*list, numbered[S]{&rules[i], i})
		}
		if rules[i].Kind == model.AlwaysRule || rules[i].Kind == model.RefinesRule {
			book.initially = append(book.initially, numbered[S]{&rules[i], i})
		}
	}
	return book
}

// brokenIn returns the first rule that a state breaks, or "".
func (b *rulebook[S]) brokenIn(state *S) string { return firstBroken(b.always, state) }

func firstBroken[S any](rules []numbered[S], state *S) string {
	for _, rule := range rules {
		if !rule.Holds(state) {
			return rule.Name
		}
	}
	return ""
}

// brokenAcross returns the first rule that a step breaks, or "".
func (b *rulebook[S]) brokenAcross(before, after *S) string {
	for _, rule := range b.everyStep {
		if !rule.Across(before, after) {
			return rule.Name
		}
	}
	return ""
}

// meetIn marks the sometimes rules that a state meets.
func (b *rulebook[S]) meetIn(state *S, met []bool) {
	for _, rule := range b.sometimes {
		if !met[rule.number] && rule.Holds(state) {
			met[rule.number] = true
		}
	}
}

// meetAcross marks the sometimes rules that a step meets.
func (b *rulebook[S]) meetAcross(before, after *S, met []bool) {
	for _, rule := range b.someStep {
		if !met[rule.number] && rule.Across(before, after) {
			met[rule.number] = true
		}
	}
}

// obligations says, for each leads-to rule, whether a state meets its goal, and whether it meets
// the premise without the goal.
type obligations struct{ raised, discharged uint32 }

const maxLivenessRules = 32

func (b *rulebook[S]) obligationsIn(state *S, met []bool) (o obligations) {
	for i, rule := range b.leadsTo {
		switch {
		case rule.Then(state):
			o.discharged |= 1 << i
			met[rule.number] = met[rule.number] || rule.Holds(state)
		case rule.Holds(state):
			o.raised |= 1 << i
			met[rule.number] = true
		}
	}
	return o
}
