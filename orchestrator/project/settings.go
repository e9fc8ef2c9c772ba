package project

import (
	"errors"

	"github.com/pawl-run/pawl/store/config"
)

// Settings reads the user's and the repository's settings. A fault in them is one of the environment, never of a plan.
func (p *Project) Settings() (config.Config, error) {
	settings, err := config.Load(p.Repo.Root)
	if err != nil {
		return settings, errors.New(err.Error())
	}
	return settings, nil
}
