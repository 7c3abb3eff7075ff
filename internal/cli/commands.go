package cli

import "github.com/spf13/cobra"

// commandGroup is one heading of the help and of the reference.
type commandGroup struct {
	title    string
	commands []*cobra.Command
}

// commandGroups lists every command, in the order of the help.
func (a *app) commandGroups() []commandGroup {
	return []commandGroup{
		{"Watch a rollout", []*cobra.Command{
			a.listCommand(),
			a.statusCommand(),
			a.whyCommand(),
			a.historyCommand(),
			a.waitCommand(),
			a.dashboardCommand(),
		}},

		{"Control a rollout", []*cobra.Command{
			a.promoteCommand(),
			a.abortCommand(),
			a.retryCommand(),
			a.pauseCommand(),
			a.resumeCommand(),
			a.undoCommand(),
			a.restartCommand(),
			a.freezeCommand(),
			a.unfreezeCommand(),
		}},

		{"Write a policy", []*cobra.Command{
			a.initCommand(),
			a.policyCommand(),
			a.lintCommand(),
			a.checkCommand(),
			a.simulateCommand(),
			a.importCommand(),
		}},

		{"Run Plimsoll", []*cobra.Command{
			a.controllerCommand(),
			a.doctorCommand(),
			a.releaseCommand(),
			a.uninstallCommand(),
			a.versionCommand(),
		}},
	}
}
