package cli

import (
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/plimsoll-dev/plimsoll/internal/policy"
	"github.com/plimsoll-dev/plimsoll/internal/sim"
	"github.com/plimsoll-dev/plimsoll/internal/sim/chart"
	"github.com/plimsoll-dev/plimsoll/internal/sim/story"
)

const formatSVG format = "svg"

const maxFaults = 100

// spanFlag is a duration of the simulation, such as 30 or 2m.
type spanFlag struct{ *time.Duration }

func (s spanFlag) Type() string { return "duration" }

func (s spanFlag) Set(word string) (err error) {
	*s.Duration, err = story.ParseSpan(word)
	return err
}

func (a *app) simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate [FILE...]",
		Short: "Play a policy's rollout on a model cluster",
		Long: "Roll a Deployment from v1 to v2 with the real planner, on a model cluster and a virtual clock. " +
			"The files hold a bare policy or its layers, as for lint; with no file, or -, it reads standard input. " +
			"Checks pass and a person opens every gate, unless a fault says otherwise.\n\n" +
			"With --requests-per-second it plays the rollout many times under random traffic, and says how often, how soon and " +
			"after how many failed requests the policy aborts it. Checks that count failed requests judge that traffic; the others pass.\n\n" +
			"A --fault is a time from the start and one of these actions:\n\n" + story.Faults(),
		Example: "  plimsoll simulate plimsoll.yaml --replicas 20 --pod-start 45s\n" +
			"  plimsoll simulate web.yaml --fault '2m break v2 3' --fault '4m abort'\n" +
			"  plimsoll simulate web.yaml --requests-per-second 20 --stable-success 99.7% --canary-success 97%\n" +
			"  plimsoll simulate web.yaml -o svg > rollout.svg",
	}
	scenario := sim.Scenario{PodStart: 10 * time.Second, PromoteAfter: time.Minute}
	flags, output := cmd.Flags(), addOutputFlag(cmd, formatSVG)
	name := flags.String("name", "", "the entry to play, if the files have several")
	inherited := addLayerFlags(cmd)
	flags.Int32Var(&scenario.Replicas, "replicas", 10, "the Deployment's replicas")
	flags.Var(spanFlag{&scenario.PodStart}, "pod-start", "how long a pod takes to become ready")
	flags.Var(spanFlag{&scenario.Spread}, "pod-spread", "how much longer the slowest pods take")
	flags.Var(spanFlag{&scenario.PromoteAfter}, "promote-after", "how long a person takes to open a gate")
	faults := flags.StringArray("fault", nil, "something that happens, as '`TIME ACTION`'; may be repeated")
	traffic := addTrafficFlags(flags)
	cmd.RunE = offline(func(args []string) (err error) {
		if scenario.Replicas < 0 || scenario.Replicas > story.MostReplicas {
			return usageErrorf("--replicas must be from 0 to %d", story.MostReplicas)
		}
		if scenario.Faults, err = parseFaults(*faults); err != nil {
			return err
		}
		if err := traffic.check(*output); err != nil {
			return err
		}
		if scenario.Policy, err = a.readOnePolicy(args, *inherited, *name); err != nil {
			return err
		}
		if traffic.given() {
			return traffic.printOdds(a.stdout, *output, scenario)
		}
		timeline, err := sim.Simulate(scenario)
		if err != nil {
			return err
		}
		if *output == formatSVG {
			_, err := io.WriteString(a.stdout.raw, chart.SVG(timeline))
			return err
		}
		return a.stdout.emit(*output, timeline, func() { a.stdout.Printf("%s", paragraphs(chart.Text(timeline))) })
	})
	return cmd
}

func parseFaults(lines []string) (faults []story.Fault, err error) {
	if len(lines) > maxFaults {
		return nil, usageErrorf("give at most %d faults", maxFaults)
	}
	for _, line := range lines {
		fault, err := story.ParseFault(line)
		if err != nil {
			return nil, usageErrorf("--fault %q: %v", line, err)
		}
		faults = append(faults, fault)
	}
	return faults, nil
}

func (a *app) readOnePolicy(args []string, inherited layerFiles, name string) (*policy.Policy, error) {
	files, err := a.readPolicies(args, inherited)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		// It may have held a layer of any entry.
		if file.Refused || slices.ContainsFunc(file.Problems, func(p policy.Problem) bool { return p.Key == "" }) {
			return nil, file.Problems
		}
	}
	entry, err := policy.Join(files).Select(name)
	if err != nil {
		return nil, err
	}
	for _, warning := range entry.Warnings {
		a.stderr.Printf("%s\n", warning)
	}
	return entry.Policy, nil
}
