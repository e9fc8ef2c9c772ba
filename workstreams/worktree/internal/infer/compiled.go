package infer

import (
	"path"
	"slices"
)

// goSteps has one step for a go.work and all modules below it, and one for each other module.
func goSteps(c Checkout) (steps []Step) {
	var workspaces []Step
	for _, dir := range c.projects(oneOf("go.work", "go.mod")) {
		if !c.has(dir, "go.work") && anyAbove(workspaces, dir) || c.has(dir, "vendor/modules.txt") {
			continue
		}
		step := Step{
			From: c.first(dir, "go.work", "go.mod"), Dir: dir, Program: "go", Commands: []string{"go mod download"},
			Inputs: c.named(dir, oneOf("go.work", "go.work.sum", "go.mod", "go.sum")),
		}
		if steps = append(steps, step); c.has(dir, "go.work") {
			workspaces = append(workspaces, step)
		}
	}
	return steps
}

// cargoSteps takes a crate below another for a part of it, unless it has a lock file of its own.
func cargoSteps(c Checkout) (steps []Step) {
	for _, dir := range c.projects(oneOf("Cargo.toml")) {
		commands := []string{"cargo fetch"}
		if c.has(dir, "Cargo.lock") {
			commands = []string{"cargo fetch --locked", "cargo fetch"}
		} else if anyAbove(steps, dir) {
			continue
		}
		step := Step{
			From: c.first(dir, "Cargo.lock", "Cargo.toml"), Dir: dir, Program: "cargo", Commands: commands,
			Inputs: c.named(dir, oneOf("Cargo.toml", "Cargo.lock")), Keep: []string{path.Join(dir, "target")},
		}
		if c.has(dir, "Cargo.lock") { // Any other step writes one, with the crates' own versions.
			step.Essences = c.cargoEssences(step.Inputs)
		}
		steps = append(steps, step)
	}
	return steps
}

// cargoEssences leaves out the versions and prose of the repository's own crates, and how they are compiled. None of that is fetched.
func (c Checkout) cargoEssences(inputs []string) map[string]string {
	essences := map[string]string{}
	dropOwn := func(table object) {
		table.drop("lints", "profile")
		table.edit("package", func(own object) {
			own.drop("version", "description", "authors", "license", "readme", "keywords", "categories", "homepage", "repository", "metadata")
		})
	}
	for _, file := range inputs {
		c.reduce(essences, file, func(content object) {
			if path.Base(file) == "Cargo.toml" {
				dropOwn(content)
				content.edit("workspace", dropOwn)
				return
			}
			content.editEach("package", func(crate object) {
				if crate["source"] == nil {
					crate.drop("version")
				}
			})
		})
	}
	return essences
}

var jvmBuilds = []string{"settings.gradle.kts", "settings.gradle", "pom.xml", "build.gradle.kts", "build.gradle"}

// UsesJVM reports whether a gate could start Maven or Gradle on one of the files.
func UsesJVM(files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(jvmBuilds, path.Base(file)) })
}

// jvmSteps compiles the tests of each outermost build, since neither tool has a goal that only fetches and that works
// for every build of several modules. The classes are not kept: both tools leave some behind whose source is gone.
func jvmSteps(c Checkout) (steps []Step) {
	for _, dir := range c.projects(oneOf(jvmBuilds...)) {
		// The android folder of a React Native or Flutter app takes minutes, and has no testClasses.
		if anyAbove(steps, dir) || path.Base(dir) == "android" {
			continue
		}
		from := c.first(dir, jvmBuilds...)
		program, command := c.jvmTool(from)
		if path.Base(from) == "pom.xml" {
			command += " --batch-mode --quiet test-compile"
		} else {
			command += " --quiet testClasses"
		}
		steps = append(steps, Step{
			From: from, Dir: dir, Program: program, Commands: []string{command}, Optional: true, OnlyFetches: true,
			Inputs: c.named(dir, endsIn("pom.xml", ".gradle", ".gradle.kts", ".versions.toml", "-wrapper.properties")),
		})
	}
	return steps
}

// jvmTool returns the command for a build file, which is its wrapper if it has one, and the program that this needs.
func (c Checkout) jvmTool(build string) (program, command string) {
	tool, wrapper := "gradle", "gradlew"
	if path.Base(build) == "pom.xml" {
		tool, wrapper = "mvn", "mvnw"
	}
	if c.has(path.Dir(build), wrapper) {
		return "bash", "./" + wrapper
	}
	return tool, tool
}
