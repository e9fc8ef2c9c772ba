package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the Makefile.
var release string

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, build.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}

type buildFacts struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func versionCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "version", Short: "Print pawl's version", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report(cmd, buildFacts{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, func(b buildFacts) string {
				return "pawl " + b.Version + " (" + b.Go + ", " + b.Platform + ")\n"
			})
		},
	})
}
