package brief

import (
	"github.com/pawl-run/pawl/shared/prompts"
	"github.com/pawl-run/pawl/store/contracts"
)

// ForRole is the whole input of a session that only answers a question. Root is the user's checkout, which it must not name.
func ForRole(role contracts.Role, skills []contracts.Skill, question, root string) string {
	return withoutPath(prompts.Render("role", struct {
		Role     contracts.Role
		Skills   []contracts.Skill
		Question string
	}{role, skills, question}), root)
}
