package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/plan"
)

type validation struct {
	Valid    bool          `json:"valid"`
	Plans    []validPlan   `json:"plans"`
	Problems plan.Problems `json:"problems"`
}

type validPlan struct {
	ID    string `json:"plan"`
	File  string `json:"file"`
	Tasks int    `json:"tasks"`
	// Format is set for another tool's file.
	Format string `json:"format,omitempty"`
}

func validateCommand() *cobra.Command {
	var all, quiet bool
	var checks []string
	cmd := &cobra.Command{
		Use: "validate [PLAN | --all]", Short: "Report every problem of a plan and the settings", Args: arguments(0, 1), Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if all && len(args) > 0 {
				return usageError(cmd, errors.New("give a plan or --all, not both"))
			}
			proj, err := openProject(cmd)
			if err != nil {
				return err
			}
			sources := proj.Sources()
			if !all {
				source, err := locateFor(cmd, proj, first(args))
				if err != nil {
					return err
				}
				sources = []plan.Source{source}
			}
			result := validate(cmd, proj, sources, checks)
			if err := report(cmd, result, func(v validation) string { return v.show(quiet) }); err != nil || result.Valid {
				return err
			}
			return exitWith(driver.ExitNo)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "check every plan of the repository")
	cmd.Flags().BoolVar(&quiet, "quiet", false, "print errors only")
	cmd.Flags().StringArrayVar(&checks, "check", nil, "a `COMMAND` that the run will add to the checks (repeatable)")
	return reporting(tagFlag(cmd))
}

func validate(cmd *cobra.Command, proj *project.Project, sources []plan.Source, checks []string) validation {
	result := validation{Plans: []validPlan{}, Problems: plan.Problems{}}
	for _, source := range sources {
		p, err := proj.Load(source, plan.Options{ExtraChecks: checksFor(cmd, proj, source, checks)})
		var problems plan.Problems
		switch {
		case err == nil:
			problems = append(p.Warnings, lifecycle.CrossCheck(p)...)
			for _, guess := range p.Guesses {
				problems = append(problems, plan.Problem{File: source.Name, Message: guess, Warning: true})
			}
		case !errors.As(err, &problems):
			problems = plan.Problems{{File: source.Name, Message: err.Error()}}
		}
		if result.Problems = append(result.Problems, problems...); len(problems.Errors()) == 0 {
			result.Plans = append(result.Plans, validPlan{ID: source.ID, File: source.Name, Tasks: len(p.Tasks), Format: p.Format})
		}
	}
	if _, err := config.Load(proj.Repo.Root); err != nil {
		result.Problems = append(result.Problems, plan.Problem{File: "settings", Message: err.Error()})
	}
	result.Valid = len(result.Problems.Errors()) == 0
	return result
}

func (v validation) show(quiet bool) string {
	var out strings.Builder
	for _, problem := range v.Problems {
		if !quiet || !problem.Warning {
			fmt.Fprintln(&out, problem)
		}
	}
	if quiet {
		return out.String()
	}
	for _, p := range v.Plans {
		fmt.Fprintf(&out, "%s: plan %s is valid, with %s\n", p.File, p.ID, text.Count(p.Tasks, "task"))
	}
	if !v.Valid {
		fmt.Fprintf(&out, "%s to mend\n", text.Count(len(v.Problems.Errors()), "problem"))
	} else if len(v.Plans) == 0 {
		out.WriteString("there are no plans\n")
	}
	return out.String()
}
