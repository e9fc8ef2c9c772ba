package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/workstreams/worktree/internal/infer"
)

// recipe is how a checkout is made ready.
type recipe struct {
	steps []step
	keep  []string
	// leftOut says what is not set up, and why.
	leftOut []string
	usesJVM bool
}

// step is a part of the set-up that is due by itself. The user's own command is one with no From.
type step struct {
	infer.Step
	// stamp stands for the commands and their inputs, and sources for the files from which Rebuild builds.
	stamp, sources string
}

// recipeFor fills in what the settings leave open, from tracked files as git lists them.
func (p *Pool) recipeFor(ctx context.Context, entries []string) (r recipe, err error) {
	blobs := git.Blobs(entries)
	checkout := checkoutOf(p.repo, entries, func(path string) string {
		content, readErr := p.readBlob(ctx, blobs[path])
		err = cmp.Or(err, readErr)
		return content
	})

	steps, leftOut := infer.Steps(checkout)
	if p.settings.Setup != nil {
		steps, r.keep = infer.Own(*p.settings.Setup, steps), infer.KeptAtTop(checkout.Files)
	} else {
		r.leftOut = leftOut
	}
	for _, inferred := range steps {
		r.keep = append(r.keep, inferred.Keep...)
		if inferred.Program == "" || installed(inferred.Program) {
			r.steps = append(r.steps, p.stamped(inferred, checkout.Files, blobs))
		} else {
			r.leftOut = append(r.leftOut,
				fmt.Sprintf("%s calls for `%s`, but %s is not installed", inferred.From, oneLine(inferred.Commands[0]), inferred.Program))
		}
	}
	if p.settings.Keep != nil {
		r.keep = p.settings.Keep
	}
	r.usesJVM = infer.UsesJVM(checkout.Files)
	return r, err
}

// checkoutOf describes tracked files, as git lists them, and this machine.
func checkoutOf(repo *git.Repo, entries []string, read func(path string) string) infer.Checkout {
	checkout := infer.Checkout{
		Files: make([]string, len(entries)), Read: read, Installed: installed,
		ActiveVenv: os.Getenv("VIRTUAL_ENV") != "", OwnVenv: findUserVenv(repo.Root) != nil,
	}
	for i, entry := range entries { // Git has sorted them.
		_, checkout.Files[i], _ = strings.Cut(entry, "\t")
	}
	return checkout
}

func installed(program string) bool {
	_, err := proc.LookPath(program)
	return err == nil
}

// readBlob returns "" for no id. It asks git once for each, as the same manifests are read for every gate run.
func (p *Pool) readBlob(ctx context.Context, id string) (string, error) {
	if known, ok := p.manifests.Load(id); ok || id == "" {
		content, _ := known.(string)
		return content, nil
	}
	content, err := p.repo.Blob(ctx, id)
	if err == nil {
		p.manifests.Store(id, content)
	}
	return content, err
}

func (p *Pool) stamped(inferred infer.Step, files []string, blobs map[string]string) step {
	isInput := func(path string) bool { return glob.MatchAny(p.settings.SetupInputs, path) }
	inputs := slices.Concat(inferred.Inputs, inferred.Copied)
	if p.settings.SetupInputs != nil {
		inputs = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return !isInput(path) })
	}
	stamp, sources := sha256.New(), sha256.New()
	fmt.Fprintln(stamp, inferred.Commands, inferred.Finish)
	for _, path := range inputs {
		if essence, reduced := inferred.Essences[path]; reduced && p.settings.SetupInputs == nil && !slices.Contains(inferred.Copied, path) {
			fmt.Fprintln(stamp, path, essence)
		} else {
			fmt.Fprintln(stamp, path, blobs[path])
		}
	}
	fmt.Fprint(stamp, p.copiedInputs())
	for _, path := range files {
		if inferred.Rebuild != "" && (inferred.Dir == "." || within(path, inferred.Dir)) {
			fmt.Fprintln(sources, path, blobs[path])
		}
	}
	return step{inferred, hex.EncodeToString(stamp.Sum(nil)), hex.EncodeToString(sources.Sum(nil))}
}

// copiedInputs stands for the content of the user's untracked files on which a set-up depends.
func (p *Pool) copiedInputs() (digests string) {
	for _, path := range p.copies {
		if glob.MatchAny(p.settings.SetupInputs, path) || p.settings.SetupInputs == nil && infer.IsLockFile(path) {
			content, _ := os.ReadFile(filepath.Join(p.repo.Root, path))
			digests += fmt.Sprintln(path, sha256.Sum256(content))
		}
	}
	return digests
}

func oneLine(command string) string { return strings.ReplaceAll(command, "\n", "; ") }

// Describe says, a line each, how worktrees at that commit are made ready.
func (p *Pool) Describe(ctx context.Context, commit string) ([]string, error) {
	entries, err := p.repo.Tracked(ctx, commit)
	if err != nil {
		return nil, err
	}
	r, err := p.recipeFor(ctx, entries)
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, step := range r.steps {
		origin := ""
		if step.From != "" {
			origin = " (inferred from " + step.From + ")"
		}
		lines = append(lines, "worktree set-up"+origin+": "+oneLine(step.Commands[0]))
		if step.InPlaceOf != "" {
			lines = append(lines, fmt.Sprintf("worktree set-up: %s is not installed, so pip sets up %s, with no lock file",
				step.InPlaceOf, step.From))
		}
	}
	for _, leftOut := range r.leftOut {
		lines = append(lines, "worktree set-up left out: "+leftOut)
	}
	if len(r.keep) > 0 {
		lines = append(lines, "kept between tasks: "+text.List(r.keep, 8))
	}
	if len(p.copies) > 0 {
		lines = append(lines, "copied from your checkout, never committed: "+text.List(p.copies, 8))
	}
	if len(p.instructions) > 0 {
		lines = append(lines, "ignored instructions and skills that sessions get, never committed: "+text.List(p.instructions, 5))
	}
	lines = append(lines, p.describeVariables()...)
	if venv := findUserVenv(p.repo.Root); venv != nil {
		lines = append(lines, "your virtualenv points into your checkout; each worktree gets a stand-in that points into itself")
	}
	return lines, nil
}

// filesToCopy resolves `copy` and .worktreeinclude. Without the setting, local .env files are copied.
func filesToCopy(ctx context.Context, repo *git.Repo, settings config.Worktree) ([]string, error) {
	present := func(name string) string {
		// A folder named .env is a virtualenv.
		if info, err := os.Stat(filepath.Join(repo.Root, name)); err != nil || info.IsDir() {
			return ""
		}
		return name
	}
	globs := settings.Copy
	if globs == nil {
		for _, name := range []string{".env", ".env.local", ".env.test", ".env.development"} {
			if present(name) != "" {
				globs = append(globs, name)
			}
		}
	}
	return repo.UntrackedMatching(ctx, globs, present(".worktreeinclude"))
}
