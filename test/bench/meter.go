package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/plimsoll-dev/plimsoll/test/testbed/harness"
)

// usage is what the controller has used so far.
type usage struct {
	// runtimeMB is what the Go runtime holds. The rest of residentMB is the program's
	// file, whose pages the kernel maps and reclaims as it likes.
	residentMB, runtimeMB, cpuSeconds float64
}

func usageOf(ctx context.Context, controller *harness.Controller) (u usage, err error) {
	kilobytes, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(controller.PID())).Output()
	if err != nil {
		return u, fmt.Errorf("asking ps for the controller's memory: %w", err)
	}
	if u.residentMB, err = strconv.ParseFloat(strings.TrimSpace(string(kilobytes)), 64); err != nil {
		return u, err
	}
	u.residentMB *= 1024 / 1e6
	text, err := controller.Metrics(ctx)
	if err != nil {
		return u, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	value := func(name string) (sum float64) {
		for _, metric := range families[name].GetMetric() {
			sum += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
		return sum
	}
	u.runtimeMB = (value("go_memstats_sys_bytes") - value("go_memstats_heap_released_bytes")) / 1e6
	u.cpuSeconds = value("process_cpu_seconds_total")
	return u, err
}
