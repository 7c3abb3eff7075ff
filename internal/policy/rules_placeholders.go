package policy

import (
	"slices"

	"github.com/plimsoll-dev/plimsoll/providers/kit/lang"
)

// checkPlaceholders refuses those that would have no value, or a misleading one, in the checks that run.
func (d *draft) checkPlaceholders() {
	for _, written := range d.checks {
		check, at := d.Check(written.Name), written.Value.at
		if check == nil || slices.Contains(d.NotRun(), check.Name) {
			continue
		}
		switch text := check.Templates(); {
		case lang.Uses(text, lang.CanaryService) && d.Routing.CanaryService == "":
			at.Fail("uses {{canaryService}}, but the policy has no canaryService; add one, such as canaryService: web-canary")
		case lang.Uses(text, lang.WindowStart) && check.Window == 0:
			at.Fail("uses {{windowStart}}, but has no window; add one, such as window: 1m")
		case !check.Counts():
		case lang.Uses(text, lang.Now) || lang.Uses(text, lang.WindowStart):
			at.Fail("counts requests between times that Plimsoll chooses, so it cannot use {{now}} or {{windowStart}}; remove them")
		case lang.Uses(text, lang.CanaryService) && lang.Uses(text, "canaryHash"):
			at.Fail("is also run for stable, which {{canaryService}} does not lead to; select by {{canaryHash}} alone")
		}
	}
}
