package runners

import (
	"fmt"
	"path/filepath"
	"strings"
)

// hookNode has every Node process load the hooks for node:test, Jest, Vitest and Mocha.
//
// The rows of test.each are tests of their own, named by their filled-in titles. Jest 29 reports a test.failing as a pass.
func hookNode(c *Collector) error {
	// Under its permission model, Node would fail for a file that it may not read.
	if c.mentions("--permission", "--experimental-permission") || strings.Contains(c.getenv("NODE_OPTIONS"), "-permission") {
		return nil
	}
	dir, err := c.installHooks("node")
	if err != nil {
		return err
	}
	option := `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "preload.cjs")) + `"`
	c.putFirst("NODE_OPTIONS", option, " ")
	if !c.mentions("NODE_OPTIONS") {
		return nil
	}
	// The gate sets the variable itself, so a stand-in adds the option again.
	return c.addScript("node", fmt.Sprintf(`if [[ -d $%s ]]; then
	option=%s
	[[ $NODE_OPTIONS == *"$option"* ]] || export NODE_OPTIONS="$option $NODE_OPTIONS"
	export PAWL_NODE_STAND_IN=1
fi`, reportsVariable, quote(option)))
}
