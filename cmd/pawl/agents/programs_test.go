//go:build integration && linux

package agents

import "github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"

// program is how to point an agent at the model server, and what its tools are called.
// In env and home, SERVER stands for the server's address.
type program struct {
	name, npm string
	env       []string
	// home are the user's own files.
	home map[string]string

	model string
	// modelSent and effortSent are how a request names the model and a low effort, where the program has efforts.
	modelSent, effortSent string
	// lookUp is the tool look_up of the MCP server notes.
	lookUp string
	// The names of a tool and its argument. A program without tools for files uses its shell.
	shellTool, commandArgument, writeTool, readTool, pathArgument string
}

func (p program) shell(command string) modelserver.Turn {
	arguments := map[string]string{p.commandArgument: command}
	if p.name == "opencode" {
		arguments["description"] = "Run a command"
	}
	return modelserver.Turn{Tool: p.shellTool, Arguments: arguments}
}

func (p program) write(path string) modelserver.Turn {
	if p.writeTool == "" {
		return p.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+hello\n*** End Patch\nEOF")
	}
	return modelserver.Turn{Tool: p.writeTool, Arguments: map[string]string{p.pathArgument: path, "content": "hello\n"}}
}

func (p program) read(path string) modelserver.Turn {
	if p.readTool == "" {
		return p.shell("cat " + path)
	}
	return modelserver.Turn{Tool: p.readTool, Arguments: map[string]string{p.pathArgument: path}}
}

// programs has the slowest first. Their versions are also listed in docs/agents.md.
var programs = []program{
	{
		name: "opencode", npm: "opencode-ai@1.19.5",
		env: []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true"},
		home: map[string]string{".config/opencode/opencode.json": `{"$schema":"https://opencode.ai/config.json","share":"disabled",
			"agent":{"build":{"permission":{"bash":"allow","edit":"allow"}}},"permission":{"bash":"allow","edit":"allow"},
			"provider":{"scripted":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"SERVER/v1","apiKey":"dummy"},
			"models":{"m1":{"reasoning":true,"cost":{"input":3,"output":15},"limit":{"context":200000,"output":8000}}}}}}`},
		model: "scripted/m1", modelSent: `"model":"m1"`, effortSent: `"reasoning_effort":"low"`, lookUp: "notes_look_up",
		shellTool: "bash", commandArgument: "command", writeTool: "write", readTool: "read", pathArgument: "filePath",
	},
	{
		name: "gemini", npm: "@google/gemini-cli@0.72.0",
		env: []string{"GOOGLE_GEMINI_BASE_URL=SERVER", "GEMINI_API_KEY=dummy", "GEMINI_TELEMETRY_ENABLED=false"},
		home: map[string]string{".gemini/settings.json": `{"security":{"auth":{"selectedType":"gemini-api-key"}},
			"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`},
		model: "gemini-2.5-pro", modelSent: "/models/gemini-2.5-pro:", lookUp: "mcp_notes_look_up",
		shellTool: "run_shell_command", commandArgument: "command", writeTool: "write_file", readTool: "read_file", pathArgument: "file_path",
	},
	{
		name: "pi", npm: "@earendil-works/pi-coding-agent@1.10.0",
		env: []string{"PI_OFFLINE=1", "PI_TELEMETRY=0"},
		home: map[string]string{".pi/agent/models.json": `{"providers":{"scripted":{"baseUrl":"SERVER/v1","api":"openai-completions","apiKey":"dummy",
			"models":[{"id":"m0"},{"id":"m1","reasoning":true,"cost":{"input":3,"output":15,"cacheRead":0.3,"cacheWrite":3.75}}]}}}`},
		model: "scripted/m1", modelSent: `"model":"m1"`, effortSent: `"reasoning_effort":"low"`, lookUp: "mcp__notes__look_up",
		shellTool: "bash", commandArgument: "command", writeTool: "write", readTool: "read", pathArgument: "path",
	},
	{
		name: "claude", npm: "@anthropic-ai/claude-code@2.1.358",
		env:   []string{"ANTHROPIC_BASE_URL=SERVER", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1"},
		model: "opus", modelSent: `"model":"claude-opus`, effortSent: `"effort":"low"`, lookUp: "mcp__notes__look_up",
		shellTool: "Bash", commandArgument: "command", writeTool: "Write", readTool: "Read", pathArgument: "file_path",
	},
	{
		name: "codex", npm: "@openai/codex@0.177.3",
		env: []string{"SCRIPTED_KEY=dummy"},
		// All of a test's folders are temporary ones, which the sandbox would otherwise leave open.
		home: map[string]string{".codex/config.toml": `model_provider = "scripted"
			check_for_update_on_startup = false
			analytics.enabled = false
			features = { plugins = false, apps = false }
			sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
			model_providers.scripted = { name = "scripted", base_url = "SERVER/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }`},
		model: "m1", modelSent: `"model":"m1"`, effortSent: `"effort":"low"`, lookUp: "mcp__notes.look_up",
		shellTool: "exec_command", commandArgument: "cmd",
	},
}
